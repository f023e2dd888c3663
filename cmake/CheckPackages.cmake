# pip cannot install system packages, so it is told at once of all that are missing.
execute_process(
  COMMAND bash -c [[source "$0" && command -v dpkg-query >/dev/null && missing_packages ${package_sets[build]}]]
          ${CMAKE_CURRENT_LIST_DIR}/packages.sh
  OUTPUT_VARIABLE missing OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
string(REPLACE "\n" ";" missing "${missing}")
list(REMOVE_ITEM missing g++ cmake ninja-build)  # These are at work already.
if(missing)
  list(JOIN missing " " missing)
  message(WARNING "If this build fails, run as root: apt-get install ${missing}")
endif()
