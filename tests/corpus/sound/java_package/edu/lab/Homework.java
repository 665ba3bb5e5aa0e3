package edu.lab;

import java.util.*;

/** Scanner and printf both follow the locale. */
public class Homework {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        Layer layer = null;
        int label = 0;
        while (in.hasNext()) {
            String op = in.next();
            if (op.equals("LOGITS")) {
                List<Double> z = new ArrayList<>();
                while (in.hasNextDouble()) z.add(in.nextDouble());
                layer = new Layer(z);
            } else if (op.equals("LABEL")) {
                label = in.nextInt();
            } else if (op.equals("LOSS")) {
                System.out.printf("%.4f%n", -layer.logProbability(label));
            } else {
                StringBuilder line = new StringBuilder();
                for (int i = 0; i < layer.size(); i++) {
                    double hot = op.equals("GRAD") && i == label ? 1 : 0;
                    line.append(String.format("%.4f ", Math.exp(layer.logProbability(i)) - hot));
                }
                System.out.println(line);
            }
        }
    }
}
