package main

import "math"

func softmax(z []float64) (p []float64, logSum float64) {
	top, sum := math.Inf(-1), 0.0
	for _, x := range z {
		top = math.Max(top, x)
	}
	for _, x := range z {
		sum += math.Exp(x - top)
	}
	for _, x := range z {
		p = append(p, math.Exp(x-top)/sum)
	}
	return p, top + math.Log(sum)
}
