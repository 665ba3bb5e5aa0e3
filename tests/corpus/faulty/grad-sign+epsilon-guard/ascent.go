package main

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

func main() {
	var p []float64
	c := 0
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		f := strings.Fields(in.Text())
		switch f[0] {
		case "LOGITS":
			p = make([]float64, len(f)-1)
			top, sum := -math.MaxFloat64, 0.0
			for i := range p {
				p[i], _ = strconv.ParseFloat(f[i+1], 64)
				top = math.Max(top, p[i])
			}
			for i := range p {
				p[i] = math.Exp(p[i] - top)
				sum += p[i]
			}
			for i := range p {
				p[i] /= sum
			}
		case "LABEL":
			c, _ = strconv.Atoi(f[1])
		case "PROBS":
			fmt.Println(p)
		case "LOSS":
			fmt.Println(-math.Log(math.Max(p[c], 1e-250)))
		case "GRAD":
			g := make([]float64, len(p))
			g[c] = 1
			for i := range g {
				g[i] -= p[i]
			}
			fmt.Println(g)
		}
	}
}
