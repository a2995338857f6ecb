//! The mean of some samples, and how well they tell it.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// It takes the same small room however many samples it has, by Welford's method.
#[derive(Clone, Copy, Default)]
pub struct Estimate {
    pub count: u64,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    squares: f64,
}

impl Estimate {
    pub fn add(&mut self, sample: f64) {
        let shift = sample - self.mean;
        self.count += 1;
        self.mean += shift / self.count as f64;
        self.squares += shift * (sample - self.mean);
    }

    /// That of the samples. It needs two.
    pub fn deviation(&self) -> Option<f64> {
        (self.count > 1).then(|| (self.squares / (self.count - 1) as f64).sqrt())
    }

    /// How far the 95% interval of the mean reaches to either side.
    pub fn margin(&self) -> Option<f64> {
        let (deviation, count) = (self.deviation()?, self.count as f64);
        Some(
            StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975) * deviation
                / count.sqrt(),
        )
    }
}

impl FromIterator<f64> for Estimate {
    fn from_iter<I: IntoIterator<Item = f64>>(samples: I) -> Self {
        let mut estimate = Self::default();
        samples.into_iter().for_each(|sample| estimate.add(sample));
        estimate
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_that_of_the_tables() {
        let estimate = Estimate::from_iter([1.0, 2.0, 3.0, 4.0, 5.0].map(|it| it + 1e9));
        // Student's t for four degrees of freedom is 2.776.
        assert!((estimate.margin().unwrap() - 2.776 * 0.5f64.sqrt()).abs() < 1e-3);
        assert_eq!((estimate.mean, Estimate::from_iter([1.0]).margin()), (1e9 + 3.0, None));
    }
}
