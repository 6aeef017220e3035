//! Sums, products and lengths.

use creole_bytecode::BinaryOp;
use creole_heap::{Kind, Value};
use creole_python_runtime::types::float;
use creole_python_runtime::{bail, iteration, protocol};
use creole_vm::{Cx, Result, builtins};

/// The rounded sum, and what rounding left out.
fn two_sum(left: f64, right: f64) -> (f64, f64) {
    let (large, small) = if left.abs() >= right.abs() { (left, right) } else { (right, left) };
    let sum = large + small;
    (sum, small - (sum - large))
}

/// A sum with no rounding, by Shewchuk's method: parts whose bits do not overlap, the smallest first.
#[derive(Default)]
struct ExactSum(Vec<f64>);

impl ExactSum {
    /// Whether the sum is still finite.
    fn add(&mut self, mut term: f64) -> bool {
        self.0.retain_mut(|part| {
            (term, *part) = two_sum(term, *part);
            *part != 0.0
        });
        self.0.push(term);
        term.is_finite()
    }

    fn rounded(mut self) -> f64 {
        let (mut total, mut error) = (0.0, 0.0);
        while let Some(part) = self.0.pop_if(|_| error == 0.0) {
            (total, error) = two_sum(total, part);
        }
        // An error of exactly half a step was rounded as a tie, which the parts below it may break.
        let is_past_half = self.0.last().is_some_and(|below| below.signum() == error.signum());
        let beyond = total + 2.0 * error;
        if is_past_half && beyond - total == 2.0 * error { beyond } else { total }
    }
}

/// The length of a vector. Its squares are summed at twice the precision, after scaling so that none overflows.
fn norm(coordinates: &[f64]) -> f64 {
    let largest = coordinates.iter().fold(0.0, |largest, next| next.abs().max(largest));
    if largest == 0.0 || largest.is_infinite() {
        return if largest == 0.0 && coordinates.iter().any(|it| it.is_nan()) { f64::NAN } else { largest };
    }
    let exponent = libm::frexp(largest).1;
    let (sum, error) = coordinates.iter().map(|&it| libm::ldexp(it, -exponent)).fold((0.0, 0.0), |(sum, error), x| {
        let (sum, lost) = two_sum(sum, x * x);
        (sum, error + lost + x.mul_add(x, -x * x))
    });
    let root = sum.sqrt();
    libm::ldexp(root + (root.mul_add(-root, sum) + error) / (2.0 * root), exponent)
}

fn reals(cx: &mut Cx, values: &[Value]) -> Result<Vec<f64>> {
    values.iter().map(|value| float::real(cx, value)).collect()
}

/// The sum of the products with one rounding, if each has a float as a factor and all stays finite.
fn exact_products(left: &[Value], right: &[Value]) -> Option<f64> {
    let mut sum = ExactSum::default();
    for (left, right) in left.iter().zip(right) {
        let (left, right) = match (left.kind(), right.kind()) {
            (Kind::Float(left), Kind::Float(right)) => (left, right),
            (Kind::Float(float), Kind::Int(int)) | (Kind::Int(int), Kind::Float(float)) => (float, int as f64),
            _ => return None,
        };
        (sum.add(left * right) && sum.add(left.mul_add(right, -left * right))).then_some(())?;
    }
    (!left.is_empty()).then(|| sum.rounded())
}

#[builtins]
impl Sums {
    fn fsum(cx: &mut Cx, seq: &Value) -> Result<f64> {
        let (mut sum, mut infinities, mut has_nan) = (ExactSum::default(), 0.0, false);
        iteration::for_each(cx, seq, |cx, term| {
            match float::real(cx, &term)? {
                term if term.is_nan() => has_nan = true,
                term if term.is_infinite() => infinities += term,
                term if sum.add(term) => return Ok(()),
                _ => bail!(cx, OVERFLOW_ERROR, "intermediate overflow in fsum"),
            }
            sum = ExactSum::default();
            Ok(())
        })?;
        if infinities.is_nan() {
            bail!(cx, VALUE_ERROR, "-inf + inf in fsum");
        }
        Ok(if has_nan { f64::NAN } else { infinities + sum.rounded() })
    }

    fn prod(cx: &mut Cx, iterable: &Value, #[named] start: Option<Value>) -> Result<Value> {
        let mut product = start.unwrap_or(Value::int(1));
        iteration::for_each(cx, iterable, |cx, factor| {
            protocol::binary(cx, BinaryOp::Mul, false, &product, &factor).map(|next| product = next)
        })?;
        Ok(product)
    }

    fn sumprod(cx: &mut Cx, p: &Value, q: &Value) -> Result<Value> {
        let (left, right) = (iteration::collect(cx, p)?, iteration::collect(cx, q)?);
        if left.len() != right.len() {
            bail!(cx, VALUE_ERROR, "Inputs are not the same length");
        } else if let Some(sum) = exact_products(&left, &right) {
            return Ok(sum.into());
        }
        left.iter().zip(&right).try_fold(Value::int(0), |sum, (left, right)| {
            let product = protocol::binary(cx, BinaryOp::Mul, false, left, right)?;
            protocol::binary(cx, BinaryOp::Add, false, &sum, &product)
        })
    }

    fn hypot(cx: &mut Cx, coordinates: &[Value]) -> Result<f64> {
        Ok(norm(&reals(cx, coordinates)?))
    }

    fn dist(cx: &mut Cx, p: &Value, q: &Value) -> Result<f64> {
        let (from, to) = (iteration::collect(cx, p)?, iteration::collect(cx, q)?);
        if from.len() != to.len() {
            bail!(cx, VALUE_ERROR, "both points must have the same number of dimensions");
        }
        let (mut offsets, to) = (reals(cx, &from)?, reals(cx, &to)?);
        offsets.iter_mut().zip(to).for_each(|(from, to)| *from -= to);
        Ok(norm(&offsets))
    }
}
