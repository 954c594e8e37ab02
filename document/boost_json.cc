// Boost.JSON's own source, so that the program needs no Boost library at run time.
#include <boost/json/src.hpp>
