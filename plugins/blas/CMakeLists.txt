# Builds this folder alone, against an installed Tenon.
cmake_minimum_required(VERSION 3.18)
project(tenon-blas C)
find_package(Tenon 1.1 REQUIRED)
find_package(BLAS REQUIRED)

add_library(tenon-blas MODULE blas.c)
set_target_properties(tenon-blas PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_link_libraries(tenon-blas PRIVATE Tenon::plugin BLAS::BLAS)
install(TARGETS tenon-blas DESTINATION "${Tenon_PLUGIN_DIR}")
install(FILES tenon-blas.plugin DESTINATION "${Tenon_PLUGIN_DIR}")
