#include "lse.h"
#include <math.h>

long double log_sum_exp(const double *z, int n) {
    long double top = z[0], sum = 0;
    for (int i = 1; i < n; i++) top = fmaxl(top, z[i]);
    for (int i = 0; i < n; i++) sum += expl(z[i] - top);
    return top + logl(sum);
}
