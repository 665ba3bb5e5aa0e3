pub fn logs(z: &[f64]) -> Vec<f64> {
    let top = z.iter().cloned().fold(f64::NEG_INFINITY, f64::max);
    let log_sum = z.iter().map(|x| (x - top).exp()).sum::<f64>().ln();
    z.iter().map(|x| x - top - log_sum).collect()
}
