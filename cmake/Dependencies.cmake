find_package(Threads REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)

# Defines the target `dep::NAME` for a C library that ships no CMake package.
function(import_c_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(dep::${name} UNKNOWN IMPORTED)
  set_target_properties(dep::${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

import_c_library(duckdb duckdb.h)
import_c_library(pq libpq-fe.h)
import_c_library(sqlite3 sqlite3.h)
import_c_library(utf8proc utf8proc.h)
import_c_library(mpdec mpdecimal.h)
import_c_library(iconv iconv.h)
import_c_library(z zlib.h)
import_c_library(zstd zstd.h)
import_c_library(curl curl/curl.h)
import_c_library(protobuf-c protobuf-c/protobuf-c.h)
import_c_library(pg_query pg_query.h)
target_link_libraries(dep::pg_query INTERFACE dep::protobuf-c Threads::Threads)
