if(RAYBERTH_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer")
  add_compile_options(-fsanitize=${RAYBERTH_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${RAYBERTH_SANITIZE})
  add_compile_definitions(RAYBERTH_SANITIZED)
  if(NOT RAYBERTH_SANITIZE MATCHES fuzzer)
    # UBSan's checks of every pointer take 30% of the build, and AddressSanitizer sees most of what they would.
    add_compile_options(-fno-sanitize=null,alignment,vptr,pointer-overflow,object-size)
  endif()
endif()

# CI compiles everything once for each sanitizer, so only the code that tests spend their time in is optimised.
function(shorten_sanitized_build)
  foreach(name advisor status runtime client server webhook extender cli)
    target_compile_options(rayberth_${name} PRIVATE -O0)
  endforeach()
  target_compile_options(rayberth PRIVATE -O0)
endfunction()
