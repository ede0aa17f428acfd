cmake_minimum_required(VERSION 3.25)
project(PactlineMariaDb LANGUAGES CXX)

find_package(Pactline 0.1 REQUIRED)
find_path(MARIADB_INCLUDE_DIR mysql.h PATH_SUFFIXES mariadb REQUIRED)
find_library(MARIADB_LIBRARY mariadb PATH_SUFFIXES mariadb REQUIRED)

add_library(pactline_mariadb MODULE catalog.cpp dialect.cpp engine.cpp functions.cpp session.cpp)
target_include_directories(pactline_mariadb SYSTEM PRIVATE "${MARIADB_INCLUDE_DIR}")
target_link_libraries(pactline_mariadb PRIVATE Pactline::pactline "${MARIADB_LIBRARY}")
