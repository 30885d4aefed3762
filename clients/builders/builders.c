/* libtenon-builders: the headers' inline functions as symbols, for languages that cannot compile C.
 * The build puts copies of those headers first on the include path, with TENON_API in place of
 * `static inline`. */
#include <tenon/builders.h>
