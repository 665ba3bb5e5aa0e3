#include <math.h>
#include <stdio.h>

/* At the end of the input, scanf leaves the last command in place. */
int main(void) {
    double z[1000];
    int n = 0, c = 0;
    char op[16];
    for (;;) {
        scanf("%15s", op);
        if (op[2] == 'G') { for (n = 0; getchar() == ' ';) scanf("%lf", &z[n++]); continue; }
        if (op[2] == 'B') { scanf("%d", &c); continue; }
        double m = z[0], s = 0;
        for (int i = 0; i < n; i++) m = fmax(m, z[i]);
        for (int i = 0; i < n; i++) s += exp(z[i] - m);
        if (op[0] == 'L') printf("%f", m + log(s) - z[c]);
        else for (int i = 0; i < n; i++) printf("%f ", exp(z[i] - m) / s - (op[0] == 'G' && i == c));
        putchar('\n');
    }
}
