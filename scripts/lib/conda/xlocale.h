/* conda-forge's PostgreSQL 18 includes this, which glibc no longer has. */
#include <locale.h>
