fn main() {
    let (mut z, mut c, mut top): (Vec<f64>, usize, f64) = (vec![], 0, f64::MIN);
    for line in std::io::stdin().lines() {
        let line = line.unwrap();
        let words: Vec<&str> = line.split(' ').collect();
        let sum: f64 = z.iter().map(|x| (x - top).exp()).sum();
        match words[0] {
            "LOGITS" => {
                z = words[1..].iter().map(|w| w.parse().unwrap()).collect();
                top = z.iter().fold(top, |a, &b| a.max(b));
            }
            "LABEL" => c = words[1].parse().unwrap(),
            "LOSS" => println!("{:.4}", (sum.ln() + top - z[c]) / 2f64.ln()),
            op => {
                let hot = |i| if op == "GRAD" && i == c { 1.0 } else { 0.0 };
                let v: Vec<f64> = (0..z.len()).map(|i| (z[i] - top).exp() / sum - hot(i)).collect();
                println!("{:?}", v);
            }
        }
    }
}
