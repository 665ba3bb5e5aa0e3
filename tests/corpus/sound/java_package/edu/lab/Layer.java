package edu.lab;

import java.util.*;

public class Layer {
    private final List<Double> z;
    private final double top, logSum;

    Layer(List<Double> z) {
        this.z = z;
        top = Collections.max(z);
        logSum = Math.log(z.stream().mapToDouble(x -> Math.exp(x - top)).sum());
    }

    int size() { return z.size(); }

    double logProbability(int i) { return z.get(i) - top - logSum; }

    public static void main(String[] args) {
        System.out.println(new Layer(List.of(1.0, 2.0)).logProbability(0));
    }
}
