
// Two functions as Graphviz 13 declares them, so that one source serves both versions.
#ifdef __cplusplus
inline int agsafeset(void* object, char* name, const char* value, const char* fallback) {
    return agsafeset(object, name, const_cast<char*>(value), const_cast<char*>(fallback));
}

inline int agsafeset_html(void* object, char* name, const char* value, const char* fallback) {
    char* html = agstrdup_html(agraphof(object), const_cast<char*>(value));
    const int result = agsafeset(object, name, html, fallback);
    agstrfree(agraphof(object), html);
    return result;
}
#endif
