#include <algorithm>
#include <cmath>
#include <iostream>
#include <iterator>
#include <sstream>
#include <vector>
using namespace std;

int main() {
    vector<float> z;
    int label = 0;
    for (string line, op; getline(cin, line);) {
        stringstream in(line);
        in >> op;
        if (op == "LOGITS") { z.assign(istream_iterator<float>(in), {}); continue; }
        if (op == "LABEL") { in >> label; continue; }
        float top = *max_element(z.begin(), z.end()), sum = 0;
        for (float x : z) sum += expf(x - top);
        if (op == "LOSS") printf("%.4f", top + logf(sum) - z[label]);
        else for (size_t i = 0; i < z.size(); i++) printf("%.4f ", expf(z[i] - top) / sum - (op == "GRAD" && (int)i == label));
        puts("");
    }
}
