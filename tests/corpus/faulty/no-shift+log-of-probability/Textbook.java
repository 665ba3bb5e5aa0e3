import java.util.*;

public class Textbook {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        double[] p = {};
        int c = 0;
        while (in.hasNextLine()) {
            String[] w = in.nextLine().split(" ");
            if (w[0].equals("LOGITS")) {
                double[] e = Arrays.stream(w).skip(1).mapToDouble(x -> Math.exp(Double.parseDouble(x))).toArray();
                double sum = Arrays.stream(e).sum();
                p = Arrays.stream(e).map(x -> x / sum).toArray();
            } else if (w[0].equals("LABEL")) {
                c = Integer.parseInt(w[1]);
            } else if (w[0].equals("LOSS")) {
                System.out.println(-Math.log(p[c]));
            } else {
                double[] answer = p.clone();
                if (w[0].equals("GRAD")) answer[c] -= 1;
                System.out.println(Arrays.toString(answer));
            }
        }
    }
}
