"""Follows a page of the manual as its reader would, and checks what the page shows.

The info string of a fenced block says what the reader does with it:

    sh                   Runs each line. A line must succeed, or end in `# exits with N`.
    sh needs="airflow"   The same, but only in a test that has that tool.
    crontab              Runs the command of each entry once, as cron would.
    text                 Sees this output from the block before it.
    LANG title="PATH"    Saves the block as that file.
    diff title="PATH"    Makes that one change to the file.
    yaml                 Finds these lines in pactline.yaml.

Any other block fails the test. In `text` and `yaml`, a line with only `…` stands for any lines.
"""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# tests/package/test_airflow.py follows the pages that need it.
TOOLS = {"airflow"}
FENCED = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    attributes: dict[str, str]
    text: str


def blocks_of(markdown):
    prose = FENCED.sub("", markdown)
    assert not re.search(r"^[\s>]*(```|~~~)", prose, re.MULTILINE), "a fence is open or indented"
    assert not re.search(r"\n\n {4}", prose), "a code block has no fence"
    for found in FENCED.finditer(markdown):
        info = re.fullmatch(r'(\w+)((?: \w+="[^"]+")*)', found[1])
        assert info, f"unknown kind of block: ```{found[1]}"
        attributes = dict(re.findall(r'(\w+)="([^"]+)"', info[2]))
        yield Block(markdown.count("\n", 0, found.start()) + 1, info[1], attributes, found[2])


def steady(text):
    """Without the durations and the clock's times, and the padding that depends on them."""
    text = re.sub(r"\b\d+(\.\d+)? m?s\b", "DURATION", text)
    text = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?\+00:00", "INSTANT", text)
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines())


def shows(excerpt, output):
    """In an excerpt, the line `…` stands for any lines."""
    parts = map(re.escape, steady(excerpt).split("…\n"))
    return re.fullmatch(r"(?:.*\n)*".join(parts), steady(output)) is not None


class Reader:
    """Starts in `folder`, which is also the home folder."""

    def __init__(self, folder, environment, tools=()):
        self.folder = folder
        self.environment = environment | {"HOME": str(folder)}
        self.home = folder
        self.tools = tools

    def follow(self, page):
        output = None
        for block in blocks_of(page.read_text()):
            try:
                output = self.act_on(block, output)
            except AssertionError as error:
                raise AssertionError(f"{page}:{block.line}: {error}") from None

    def act_on(self, block, output):
        """Takes what the block before printed, and gives what this one printed, or None."""
        lines = block.text.splitlines()
        match block.language, *block.attributes.items():
            case ("sh",):
                return "".join(map(self.run, lines))
            case "sh", ("needs", tool) if tool in TOOLS:
                return "".join(map(self.run, lines)) if tool in self.tools else None
            case ("crontab",):
                return "".join(map(self.run_as_cron, lines))
            case ("text",):
                assert output is not None, "this output follows no commands that every test runs"
                assert shows(block.text, output), f"the real output is\n{output}"
            case "diff", ("title", name):
                self.edit(self.folder / name, lines)
            case _, ("title", name):
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_text(block.text)
            case ("yaml",):
                project = (self.folder / "pactline.yaml").read_text()
                assert shows(f"…\n{block.text}…\n", project), "pactline.yaml lacks these lines"
            case _:
                raise AssertionError(f"unknown kind of block: {block.language} {block.attributes}")
        return None

    def edit(self, path, diff):
        assert all(line[:1] in ("", " ", "-", "+") for line in diff), "this is not a diff"
        old = "\n" + "".join(line[1:] + "\n" for line in diff if not line.startswith("+"))
        new = "\n" + "".join(line[1:] + "\n" for line in diff if not line.startswith("-"))
        text = "\n" + path.read_text()
        assert text.count(old) == 1, f"{path.name} has the old lines {text.count(old)} times"
        path.write_text(text.replace(old, new)[1:])

    def run(self, line):
        """What a terminal would show. Each line gets a new shell, so `cd` and `export` are noted."""
        if line.startswith(("cd ", "export ")):
            variables = self.call(["bash", "-c", f"{line} && env -0"], self.folder)
            self.environment = dict(pair.split("=", 1) for pair in variables.split("\0")[:-1])
            self.folder = Path(self.environment["PWD"])
            return ""
        exits = re.search(r"# exits with (\d+)$", line)
        command = ["bash", "-o", "pipefail", "-c", line]
        return self.call(command, self.folder, int(exits[1]) if exits else 0)

    def run_as_cron(self, line):
        if line.startswith("PATH="):  # The page cannot know where the program under test is.
            return ""
        entry = re.fullmatch(r"(?:[\d*/,-]+ +){5}(.+)", line)
        assert entry, f"this is not an entry of a crontab: {line}"
        assert not re.search(r"(?<!\\)%", line), "cron ends the command at a % with no backslash"
        return self.call(["sh", "-c", entry[1].replace(r"\%", "%")], self.home)

    def call(self, command, folder, exits=0):
        done = subprocess.run(
            command,
            cwd=folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        assert done.returncode == exits, f"{command[-1]}\nexit {done.returncode}\n{done.stdout}"
        return done.stdout
