mod layer;

fn main() {
    let (mut z, mut c) = (vec![], 0usize);
    for line in std::io::stdin().lines().map(Result::unwrap) {
        match line.split_once(' ') {
            Some(("LOGITS", rest)) => z = rest.split(' ').map(|w| w.parse().unwrap()).collect(),
            Some((_, rest)) => c = rest.parse().unwrap(),
            None if line == "LOSS" => println!("{:.4}", -layer::logs(&z)[c]),
            None => {
                let mut p: Vec<f64> = layer::logs(&z).into_iter().map(f64::exp).collect();
                if line == "GRAD" {
                    p[c] -= 1.0;
                }
                println!("{:.4?}", p);
            }
        }
    }
}
