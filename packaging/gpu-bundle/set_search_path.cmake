# cmake -DFILE=... -DSEARCH_PATH=... -P set_search_path.cmake
file(RPATH_SET FILE "${FILE}" NEW_RPATH "${SEARCH_PATH}")
