#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double real;
static real z[1000], p[1000];
static int n, c;

static real biggest(void) {
    real m = -INFINITY;
    for (int i = 0; i < n; i++) if (z[i] > m) m = z[i];
    return m;
}

static void softmax(void) {
    real m = biggest(), s = 0;
    for (int i = 0; i < n; i++) { p[i] = exp(z[i] - m); s += p[i]; }
    for (int i = 0; i < n; i++) p[i] /= s;
}

static real loss(void) {
    real top = biggest(), s = 0;
    for (int i = 0; i < n; i++) s += exp(z[i] - top);
    real nll = log(s) - (z[c] - top);
    return nll;
}

static void show(const real *v, int count) {
    for (int i = 0; i < count; i++) printf("%.4f ", v[i]);
    printf("\n");
}

int main(void) {
    static char line[40000];
    while (fgets(line, sizeof line, stdin)) {
        char *op = strtok(line, " \n"), *word;
        if (!strcmp(op, "LOGITS")) {
            n = 0;
            while ((word = strtok(NULL, " \n"))) z[n++] = atof(word);
        } else if (!strcmp(op, "LABEL")) {
            c = atoi(strtok(NULL, " \n"));
        } else if (!strcmp(op, "PROBS")) {
            softmax();
            show(p, n);
        } else if (!strcmp(op, "LOSS")) {
            real value = loss();
            show(&value, 1);
        } else {
            softmax(); /* for the gradient */
            p[c] -= 1;
            show(p, n); /* the gradient */
        }
    }
    return 0;
}
