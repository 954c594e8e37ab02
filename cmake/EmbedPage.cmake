# usage: cmake -DFILES=a.html;b.css;c.js -DOUTPUT=out.cc -P EmbedPage.cmake
# Defines what status/page_files.h declares. Files with one extension are joined.
foreach(path ${FILES})
  cmake_path(GET path EXTENSION extension)
  file(READ ${path} content)
  string(APPEND text${extension} "${content}")
endforeach()
file(WRITE ${OUTPUT} "#include \"status/page_files.h\"

const char* const rayberth::kPageHtml = R\"embedded(${text.html})embedded\";
const char* const rayberth::kPageStyle = R\"embedded(${text.css})embedded\";
const char* const rayberth::kPageScript = R\"embedded(${text.js})embedded\";
")
