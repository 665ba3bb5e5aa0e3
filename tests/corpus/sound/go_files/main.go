package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"
)

func main() {
	var z []float64
	var c int
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		switch f := strings.Fields(in.Text()); f[0] {
		case "LOGITS":
			z = nil
			for _, word := range f[1:] {
				x, _ := strconv.ParseFloat(word, 64)
				z = append(z, x)
			}
		case "LABEL":
			c, _ = strconv.Atoi(f[1])
		case "LOSS":
			_, total := softmax(z)
			fmt.Println(total - z[c])
		default:
			p, _ := softmax(z)
			if f[0] == "GRAD" {
				p[c]--
			}
			fmt.Printf("%.4f\n", p)
		}
	}
}
