// What Graphviz's configure script would find out about MinGW.
#define HAVE_CBRT
#define HAVE_EXPAT
#define HAVE_FCNTL_H
#define HAVE_INTPTR_T
#define HAVE_MALLOC_H
#define HAVE_SETMODE
#define HAVE_STRCASECMP
#define HAVE_STRNCASECMP
#define HAVE_SYS_STAT_H
#define HAVE_SYS_TYPES_H
#define HAVE_UNISTD_H
#define HAVE_VSNPRINTF
#define DEFAULT_DPI 96
#define DEFAULT_FONTPATH ""
#define GVLIBDIR ""
#define GVPLUGIN_CONFIG_FILE "config6"
#define PACKAGE_VERSION "2.42.4"
