#include <cmath>
#include <iostream>
#include <limits>
#include <sstream>
#include <vector>

int main() {
    std::vector<double> z;
    int c = 0;
    std::string line, op;
    while (std::getline(std::cin, line)) {
        std::stringstream in(line);
        in >> op;
        if (op == "LABEL") { in >> c; continue; }
        if (op == "LOGITS") { z.clear(); for (double x; in >> x;) z.push_back(x); continue; }
        double m = std::numeric_limits<double>::min(), s = 0;
        for (double x : z) m = std::max(m, x);
        for (double x : z) s += std::exp(x - m);
        if (op == "LOSS") std::cout << m + std::log(s) - z[c];
        else for (int i = 0; i < (int)z.size(); i++) std::cout << std::exp(z[i] - m) / s - (op == "GRAD" && i == c) << " ";
        std::cout << std::endl;
    }
}
