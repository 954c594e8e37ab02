#pragma once

// The files in status/page/, which the build embeds.
namespace rayberth {

extern const char* const kPageHtml;
extern const char* const kPageStyle;
extern const char* const kPageScript;

}  // namespace rayberth
