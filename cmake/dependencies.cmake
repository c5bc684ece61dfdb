option(WARPFOLD_DOWNLOAD "Download the dependencies that are not installed" ON)

function(warpfold_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 dependency "" "AT_LEAST;DEBIAN;GITHUB;REF" "OPTIONS")
  foreach(field AT_LEAST DEBIAN GITHUB REF OPTIONS)
    set_property(GLOBAL PROPERTY warpfold_${name}_${field} "${dependency_${field}}")
  endforeach()
endfunction()

warpfold_dependency(hwy AT_LEAST 1.0.3 DEBIAN libhwy-dev GITHUB google/highway REF 1.4.0
  OPTIONS HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF HWY_ENABLE_INSTALL=OFF
          HWY_ENABLE_TESTS=OFF HWY_FORCE_STATIC_LIBS=ON)
warpfold_dependency(CLI11 AT_LEAST 2.1 DEBIAN libcli11-dev GITHUB CLIUtils/CLI11 REF v2.4.2)
warpfold_dependency(fmt AT_LEAST 9 DEBIAN libfmt-dev GITHUB fmtlib/fmt REF 11.1.4
  OPTIONS FMT_INSTALL=OFF)
warpfold_dependency(nlohmann_json AT_LEAST 3.11 DEBIAN nlohmann-json3-dev
  GITHUB nlohmann/json REF v3.11.3)
warpfold_dependency(GTest AT_LEAST 1.12 DEBIAN "libgtest-dev libgmock-dev"
  GITHUB google/googletest REF v1.15.2 OPTIONS INSTALL_GTEST=OFF)
# RapidCheck has no releases; this is the commit that Debian 12 packages.
warpfold_dependency(rapidcheck DEBIAN librapidcheck-dev GITHUB emil-e/rapidcheck REF 08b5058)

# Sets `source` to the unpacked download. FETCHCONTENT_SOURCE_DIR_<NAME> names a copy to use instead.
function(warpfold_download name source)
  string(TOUPPER ${name} upper)
  if(FETCHCONTENT_SOURCE_DIR_${upper})
    set(${source} ${FETCHCONTENT_SOURCE_DIR_${upper}} PARENT_SCOPE)
    return()
  endif()
  foreach(field AT_LEAST DEBIAN GITHUB REF)
    get_property(${field} GLOBAL PROPERTY warpfold_${name}_${field})
  endforeach()

  set(folder ${PROJECT_BINARY_DIR}/_deps/${name}-${REF})
  if(NOT EXISTS ${folder})
    set(url https://github.com/${GITHUB}/archive/${REF}.tar.gz)
    set(status 1 "WARPFOLD_DOWNLOAD is off")
    if(WARPFOLD_DOWNLOAD)
      message(STATUS "Downloading ${url}")
      file(DOWNLOAD ${url} ${folder}.tar.gz STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
    endif()
    list(POP_FRONT status failed)
    if(failed)
      string(STRIP "${name} ${AT_LEAST}" wanted)
      message(FATAL_ERROR "warpfold needs ${wanted}, which is not installed and was not "
        "downloaded (${status}). On Debian and Ubuntu: apt-get install ${DEBIAN}. Elsewhere "
        "install ${GITHUB}, or unpack ${url} and pass -DFETCHCONTENT_SOURCE_DIR_${upper}=FOLDER.")
    endif()
    # The rename keeps an interrupted extraction from passing for a whole one.
    file(ARCHIVE_EXTRACT INPUT ${folder}.tar.gz DESTINATION ${folder}.partial)
    file(GLOB top ${folder}.partial/*)
    file(RENAME ${top} ${folder})
    file(REMOVE_RECURSE ${folder}.partial ${folder}.tar.gz)
  endif()
  set(${source} ${folder} PARENT_SCOPE)
endfunction()

# Makes a dependency's targets available, from an installed package or else from a pinned download.
function(warpfold_require name)
  get_property(built GLOBAL PROPERTY warpfold_${name}_BUILT)
  if(built)
    return()
  endif()
  get_property(version GLOBAL PROPERTY warpfold_${name}_AT_LEAST)
  get_property(known GLOBAL PROPERTY warpfold_${name}_GITHUB)
  if(NOT known)
    message(FATAL_ERROR "Add ${name} to ${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
  endif()
  find_package(${name} ${version} CONFIG QUIET)
  if(${name}_FOUND)
    return()
  endif()

  warpfold_download(${name} source)
  get_property(options GLOBAL PROPERTY warpfold_${name}_OPTIONS)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(BUILD_SHARED_LIBS OFF)
  foreach(option IN LISTS options)
    string(REPLACE "=" ";" option ${option})
    list(POP_FRONT option variable)
    set(${variable} ${option} CACHE BOOL "")
  endforeach()
  add_subdirectory(${source} ${PROJECT_BINARY_DIR}/_deps/${name}-build EXCLUDE_FROM_ALL)
  if(name STREQUAL "hwy" AND NOT TARGET hwy::hwy)
    add_library(hwy::hwy ALIAS hwy)
  endif()
  set_property(GLOBAL PROPERTY warpfold_${name}_BUILT TRUE)
endfunction()
