// A plug-in as the headers of another version would make it.
#include <tutti/plugin.hpp>

#undef TUTTI_PLUGIN_VERSION
#define TUTTI_PLUGIN_VERSION "0.0"

TUTTI_PLUGIN()
