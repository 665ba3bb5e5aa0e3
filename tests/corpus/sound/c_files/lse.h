long double log_sum_exp(const double *z, int n);
