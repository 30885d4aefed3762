# CMake reads this in each project of the llama-cpp-python package. The tests need only libllama, and
# only ggml's speed, so this saves most of the time that installing it takes.
set(LLAMA_BUILD_COMMON OFF)
if(PROJECT_NAME STREQUAL "ggml")
    add_compile_options(-O2)
endif()
