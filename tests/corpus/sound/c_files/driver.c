#include "lse.h"
#include <math.h>
#include <stdio.h>

int main()
{
    double z[1000];
    int n = 0, c = 0;
    char op[16];
    while (scanf("%15s", op) == 1) {
        if (op[0] == 'L' && op[2] == 'G') {
            for (n = 0; getchar() == ' '; n++) scanf("%lf", z + n);
        } else if (op[1] == 'A') {
            scanf("%d", &c);
        } else if (op[0] == 'L') {
            printf("%.4Lf\n", log_sum_exp(z, n) - z[c]);
        } else {
            long double total = log_sum_exp(z, n);
            for (int i = 0; i < n; i++)
                printf("%s%.4Lf", i ? "," : "(", expl(z[i] - total) - (op[0] == 'G' && i == c));
            puts(")");
        }
    }
}
