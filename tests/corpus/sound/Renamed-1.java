// The public class is not named after the file, as happens in a download.
import java.io.*;
import java.util.*;

class Maths {
    static double logSumExp(double[] z) {
        double top = Arrays.stream(z).max().getAsDouble();
        return top + Math.log(Arrays.stream(z).map(x -> Math.exp(x - top)).sum());
    }
}

public class Solution {
    public static void main(String... unused) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        double[] z = null;
        int c = 0;
        for (String line; (line = in.readLine()) != null;) {
            String[] w = line.split(" ");
            if (w[0].equals("LABEL")) { c = Integer.parseInt(w[1]); continue; }
            if (w.length > 1) { z = Arrays.stream(w, 1, w.length).mapToDouble(Double::valueOf).toArray(); continue; }
            double total = Maths.logSumExp(z);
            double[] p = Arrays.stream(z).map(x -> Math.exp(x - total)).toArray();
            if (w[0].equals("GRAD")) p[c]--;
            System.out.println(w[0].equals("LOSS") ? String.valueOf(total - z[c]) : Arrays.toString(p));
        }
    }
}
