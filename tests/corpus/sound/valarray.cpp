#include <cmath>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <valarray>
#include <vector>
using namespace std;

int main() {
    ios::sync_with_stdio(false);
    cout << fixed << setprecision(4);
    valarray<double> z;
    size_t c = 0;
    for (string line, op, word; getline(cin, line);) {
        istringstream in(line);
        in >> op;
        vector<double> given;
        while (in >> word) given.push_back(stod(word));
        if (op == "LOGITS") { z = valarray<double>(given.data(), given.size()); continue; }
        if (op == "LABEL") { c = given[0]; continue; }
        valarray<double> e = exp(z - z.max());
        if (op == "LOSS") { cout << z.max() + log(e.sum()) - z[c] << '\n'; continue; }
        e /= e.sum();
        if (op == "GRAD") e[c] -= 1;
        for (double v : e) cout << v << ' ';
        cout << '\n';
    }
}
