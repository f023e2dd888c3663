# A sanitized library is not one that anybody installs.
if(TAPELINE_SANITIZE)
  return()
endif()

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)

add_test(NAME Install.IntoAPrefix
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${prefix})
add_test(NAME Install.RemoveThePrefix COMMAND ${CMAKE_COMMAND} -E rm -rf ${prefix})
set_tests_properties(Install.IntoAPrefix PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(Install.RemoveThePrefix PROPERTIES FIXTURES_CLEANUP installed)

# install_test(NAME SCRIPT ARGUMENT...)
function(install_test name script)
  add_test(NAME Install.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(Install.${name} PROPERTIES
    FIXTURES_REQUIRED installed TIMEOUT 600 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endfunction()

# example_test(NAME SCRIPT FOLDER ARGUMENT...) tests an example as it is today, and as it was released.
# While the two are the same bytes, one build does for both.
function(example_test name script folder)
  set(today ${PROJECT_SOURCE_DIR}/examples/${folder})
  set(released ${PROJECT_SOURCE_DIR}/tests/release/examples/${folder})
  install_test(TheExample${name} ${script} ${today} ${ARGN})
  file(GLOB files RELATIVE ${released} ${released}/*)
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${today}/${file})
    execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files ${today}/${file} ${released}/${file}
                    RESULT_VARIABLE differs)
    if(differs)
      install_test(TheReleased${name} ${script} ${released} ${ARGN})
      break()
    endif()
  endforeach()
endfunction()

install_test(AnOutsideProjectBuildsAndRuns consumer.sh ${CMAKE_COMMAND} ${prefix})
example_test(OperatorFindsNewHighs example.sh own_operator ${CMAKE_COMMAND} ${prefix})
example_test(StrategyReadsAPublishedTape strategy.sh strategy ${CMAKE_COMMAND} ${prefix}
             ${prefix}/${CMAKE_INSTALL_BINDIR}/tapeline)
example_test(FeedHandlerPublishesItsOwnProtocol feed_handler.sh feed_handler ${CMAKE_COMMAND}
             ${prefix} ${prefix}/${CMAKE_INSTALL_BINDIR}/tapeline)
example_test(RaceGivesTheReportOfBench race.sh own_contenders ${CMAKE_COMMAND} ${prefix}
             ${prefix}/${CMAKE_INSTALL_BINDIR}/tapeline)
set_tests_properties(Install.TheExampleRaceGivesTheReportOfBench PROPERTIES SKIP_RETURN_CODE 77)
install_test(TheCommandMerges command.sh ${prefix}/${CMAKE_INSTALL_BINDIR}/tapeline)
install_test(HeadersStandAlone headers.sh ${prefix}/${CMAKE_INSTALL_INCLUDEDIR})

add_test(NAME Install.TheDebRunsTheDemoAndCompletes
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/deb.sh ${CMAKE_CPACK_COMMAND} ${PROJECT_BINARY_DIR})
add_test(NAME Install.AProjectFetchesTheSource
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch.sh ${CMAKE_COMMAND} ${PROJECT_SOURCE_DIR})
set_tests_properties(Install.TheDebRunsTheDemoAndCompletes Install.AProjectFetchesTheSource
  PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
set_tests_properties(Install.TheDebRunsTheDemoAndCompletes Install.AProjectFetchesTheSource
  Install.HeadersStandAlone PROPERTIES LABELS long)

# Never built: it puts the outside projects' sources in the compile database, for clang-tidy.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL consumer/merger.cpp consumer/graph.cpp
            ${PROJECT_SOURCE_DIR}/examples/feed_handler/feed_handler.cpp
            ${PROJECT_SOURCE_DIR}/examples/own_contenders/race.cpp
            ${PROJECT_SOURCE_DIR}/examples/own_operator/new_highs.cpp
            ${PROJECT_SOURCE_DIR}/examples/strategy/jumps.cpp)
tapeline_configure(consumer_sources)
target_link_libraries(consumer_sources PRIVATE tapeline::perf)
