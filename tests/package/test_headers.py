"""What the installed headers cost, what they refuse, and the code of the two guides."""

import re
import resource

import pytest
import yaml
from building import ROOT, WARNINGS, compile_text, compiler, run

MISTAKES = yaml.safe_load((ROOT / "tests/cases/compile_errors.yaml").read_text())


def source_of(name, choice):
    case = MISTAKES["cases"][name]
    function = name.replace(" ", "_")
    return f"{case.get('global', '')}\nvoid {function}() {{ {case['code']} }}\n".replace(
        "@", case[choice]
    )


@pytest.fixture(scope="module")
def with_prelude(package, tmp_path_factory):
    """Flags that include it, precompiled."""
    header = tmp_path_factory.mktemp("prelude") / "prelude.hpp"
    header.write_text(MISTAKES["prelude"])
    run(*compiler(package), header, "-o", f"{header}.gch")
    return ["-fsyntax-only", "-include", header]


def test_the_right_forms_compile(package, with_prelude):
    text = "".join(source_of(name, "right") for name in MISTAKES["cases"])
    compile_text(package, text, *with_prelude, *WARNINGS)


@pytest.mark.parametrize("name", MISTAKES["cases"])
def test_a_mistake_does_not_compile(package, with_prelude, name):
    output = compile_text(package, source_of(name, "wrong"), *with_prelude, exits=1)
    assert re.search(MISTAKES["cases"][name]["says"], output), output


def test_they_include_only_the_standard_library_and_pfr(package):
    for header in (package / "include/pactline").glob("**/*.hpp"):
        if "pfr" not in header.parts:
            for name in re.findall(r'#include [<"](.*)[>"]', header.read_text()):
                assert re.fullmatch(r"\w+|pactline/.*|boost/pfr/.*", name), header


@pytest.mark.parametrize("header", ["pactline.hpp", "sdk.hpp"])
def test_they_cost_a_file_under_three_seconds(package, header):
    def seconds():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        compile_text(
            package, f"#include <pactline/{header}>", "-O2", "-c", "-o", "/dev/null", *WARNINGS
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    assert any(seconds() < 3 for _ in range(5))


def program_of(page):
    """Blocks that are marked `main` are its statements, and the others come before it."""
    blocks = re.findall(
        r"```cpp( main)?\n(.*?)```", (ROOT / "docs/reference" / page).read_text(), re.S
    )
    declarations = "".join(code for mark, code in blocks if not mark)
    statements = "".join(code for mark, code in blocks if mark)
    assert declarations
    assert statements
    return f"{declarations}int main() {{\n{statements}}}\n"


def test_the_cpp_guide_runs(package, tmp_path):
    library = [f"-L{package}/lib", "-lpactline", f"-Wl,-rpath,{package}/lib"]
    compile_text(package, program_of("cpp.md"), *WARNINGS, *library, "-o", tmp_path / "guide")
    assert "orders" in run(tmp_path / "guide", cwd=tmp_path)


def test_the_sdk_guide_compiles(package):
    compile_text(package, program_of("sdk.md"), *WARNINGS, "-fsyntax-only")
