//! Replaces settings that cannot work, and says what it did.

use std::{fmt::Debug, ops::RangeInclusive};

use bevy::prelude::*;

use super::{
    CameraShadows, FixedBox, LampBudget, LampShadows, ShadowFilter, ShadowFit, SkyShadows, Splits, SunShadows,
};

pub(crate) const MAX_CASCADES: u32 = 8;
const MIN_MAP_SIZE: u32 = 16;
pub(crate) const MAX_FILTER_WIDTH: u32 = 31;
/// About 20°.
pub(crate) const MAX_ANGULAR_DIAMETER: f32 = 0.35;
/// Lengths outside this range overflow or vanish in a shader's 32-bit arithmetic.
const LENGTHS: RangeInclusive<f32> = 1e-6..=1e9;

/// A value that was replaced.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Problem {
    pub field: &'static str,
    pub message: String,
}

struct Checker {
    /// The name of the type being checked.
    owner: &'static str,
    problems: Vec<Problem>,
}

impl Checker {
    fn new(owner: &'static str) -> Self {
        Self { owner, problems: Vec::new() }
    }

    fn distance_limit(&mut self, field: &'static str, limit: &mut Option<f32>) {
        if limit.is_some_and(|distance| !LENGTHS.contains(&distance)) {
            self.replace(field, limit, "a positive, finite length", None);
        }
    }

    fn filter(&mut self, filter: &mut ShadowFilter) {
        if let ShadowFilter::Pcf(width) = filter {
            self.clamp("filter width", width, 3..=MAX_FILTER_WIDTH, 3);
        }
    }

    fn replace<T: Debug>(&mut self, field: &'static str, value: &mut T, rule: &str, instead: T) {
        let message = format!("{}::{field} is {value:?}, but must be {rule}; using {instead:?}", self.owner);
        self.problems.push(Problem { field, message });
        *value = instead;
    }

    /// Moves a value into its range. NaN has no nearest value, and becomes `default`.
    fn clamp<T>(&mut self, field: &'static str, value: &mut T, range: RangeInclusive<T>, default: T)
    where
        T: Debug + PartialOrd + Copy,
    {
        if range.contains(value) {
            return;
        }
        let (low, high) = range.into_inner();
        let instead = match *value {
            value if value < low => low,
            value if value > high => high,
            _ => default,
        };
        self.replace(field, value, &format!("from {low:?} to {high:?}"), instead);
    }

    fn length(&mut self, field: &'static str, value: &mut f32, may_be_zero: bool, default: f32) {
        if !(LENGTHS.contains(value) || may_be_zero && *value == 0.0) {
            self.replace(field, value, "a positive, finite length", default);
        }
    }

    fn fixed_box(&mut self, fixed: &mut FixedBox) {
        let default = FixedBox::default();
        if !fixed.target.abs().cmple(Vec3::splat(*LENGTHS.end())).all() {
            self.replace("fit.target", &mut fixed.target, "finite", default.target);
        }
        self.length("fit.distance", &mut fixed.distance, true, default.distance);
        let size = &mut fixed.ortho_size;
        self.length("fit.ortho_size", size, false, default.ortho_size);
        self.length("fit.near", &mut fixed.near, true, default.near);
        self.length("fit.far", &mut fixed.far, false, default.far);
        if fixed.near >= fixed.far {
            let mut planes = (fixed.near, fixed.far);
            let instead = (default.near, default.far);
            self.replace("fit.(near, far)", &mut planes, "ascending", instead);
            (fixed.near, fixed.far) = planes;
        }
    }

    fn splits(&mut self, splits: &mut Splits, cascades: u32) {
        match splits {
            Splits::Practical(lambda) => self.clamp("splits lambda", lambda, 0.0..=1.0, 0.5),
            Splits::Manual(depths) => {
                let wanted = cascades as usize - 1;
                let usable = depths.len() == wanted
                    && depths.iter().all(|depth| LENGTHS.contains(depth))
                    && depths.is_sorted_by(|near, far| near < far);
                if !usable {
                    let rule = format!("{wanted} ascending, positive depths");
                    self.replace("splits", splits, &rule, Splits::default());
                }
            }
            _ => {}
        }
    }

    fn tint(&mut self, tint: &mut Color) {
        let rgb = tint.to_linear().to_vec3();
        // A colour space's round trip may leave white a hair above 1.
        if !(rgb - 0.5).abs().cmple(Vec3::splat(0.5001)).all() {
            let clamped = Vec3::select(rgb.is_nan_mask(), Vec3::ZERO, rgb.saturate());
            let instead = LinearRgba::from_vec3(clamped).into();
            self.replace("tint", tint, "from black to white", instead);
        }
    }
}

impl SunShadows {
    /// These settings with every unusable value replaced, on a device whose textures may be
    /// `max_map_size` wide.
    pub(crate) fn validated(&self, max_map_size: u32) -> (Self, Vec<Problem>) {
        let (mut valid, default) = (self.clone(), Self::default());
        let mut check = Checker::new("SunShadows");

        if let ShadowFit::FixedBox(fixed) = &mut valid.fit {
            check.fixed_box(fixed);
        }
        let cascades = &mut valid.cascades;
        check.clamp("cascades", cascades, 1..=MAX_CASCADES, default.cascades);
        check.splits(&mut valid.splits, valid.cascades);
        check.clamp("blend", &mut valid.blend, 0.0..=0.5, default.blend);
        if let Some(size) = &mut valid.map_size
            && !(MIN_MAP_SIZE..=max_map_size).contains(size)
        {
            // Not the nearest bound: that is either useless or gigabytes.
            let instead = if *size < MIN_MAP_SIZE { 1024 } else { 4096 };
            let rule = format!("from {MIN_MAP_SIZE} to {max_map_size} on this device");
            check.replace("map_size", size, &rule, max_map_size.min(instead));
        }
        check.distance_limit("max_distance", &mut valid.max_distance);
        check.filter(&mut valid.filter);
        if valid.epsilon.is_some_and(|e| !(0.0..=1.0).contains(&e)) {
            let instead = valid.fixed_box().and(Self::classic().epsilon);
            check.replace("epsilon", &mut valid.epsilon, "from 0 to 1", instead);
        }
        check.clamp("angle_step", &mut valid.angle_step, 0.0..=1.0, 0.0);
        let diameter = &mut valid.angular_diameter;
        check.clamp("angular_diameter", diameter, 0.0..=MAX_ANGULAR_DIAMETER, 0.0);
        check.clamp("strength", &mut valid.strength, 0.0..=1.0, default.strength);
        check.tint(&mut valid.tint);

        (valid, check.problems)
    }
}

impl LampShadows {
    /// These settings with every unusable value replaced.
    pub(crate) fn validated(&self) -> (Self, Vec<Problem>) {
        let (mut valid, mut check) = (self.clone(), Checker::new("LampShadows"));
        if let Some(size) = &mut valid.map_size {
            check.clamp("map_size", size, 32..=2048, 1024);
        }
        check.filter(&mut valid.filter);
        check.clamp("radius", &mut valid.radius, 0.0..=100.0, 0.0);
        check.clamp("strength", &mut valid.strength, 0.0..=1.0, 1.0);
        check.tint(&mut valid.tint);
        check.clamp("priority", &mut valid.priority, 0.001..=1000.0, 1.0);
        check.distance_limit("fade_distance", &mut valid.fade_distance);
        (valid, check.problems)
    }
}

impl CameraShadows {
    /// These settings with every unusable value replaced.
    pub(crate) fn validated(&self) -> (Self, Vec<Problem>) {
        let (mut valid, mut check) = (self.clone(), Checker::new("CameraShadows"));
        check.clamp("scale", &mut valid.scale, 0.05..=4.0, 1.0);
        check.distance_limit("max_distance", &mut valid.max_distance);
        (valid, check.problems)
    }
}

impl SkyShadows {
    /// These settings with every unusable value replaced.
    pub(crate) fn validated(&self) -> (Self, Vec<Problem>) {
        let (mut valid, mut check) = (self.clone(), Checker::new("SkyShadows"));
        check.clamp("minimum", &mut valid.minimum, 0.0..=1.0, Self::default().minimum);
        (valid, check.problems)
    }
}

impl LampBudget {
    /// This budget, or the nearest that can be kept.
    pub(crate) fn validated(&self) -> (Self, Vec<Problem>) {
        let (mut valid, mut check) = (self.clone(), Checker::new("LampBudget"));
        check.clamp("mebibytes", &mut valid.mebibytes, 1..=1024, 256);
        (valid, check.problems)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn presets_are_valid() {
        let white = SunShadows::default().with_tint(Color::srgb(1.0, 1.0, 1.0));
        for preset in [white, SunShadows::classic(), SunShadows::low(), SunShadows::high()] {
            assert_eq!(preset.validated(8192), (preset.clone(), vec![]));
        }
    }

    #[test]
    fn a_bad_value_is_named_once_with_its_replacement() {
        let sun = SunShadows::default;
        let boxed = |fixed| sun().with_fit(ShadowFit::FixedBox(fixed));
        let fixed = FixedBox::default();
        let cases = [
            (sun().with_map_size(0), "map_size is 0", "using 1024"),
            (sun().with_map_size(9000), "map_size is 9000", "using 4096"),
            (sun().with_cascades(0), "cascades is 0", "using 1"),
            (sun().with_cascades(9), "cascades is 9", "using 8"),
            (sun().with_splits(Splits::Practical(2.0)), "lambda is 2.0", "using 1.0"),
            (sun().with_splits(Splits::Manual(vec![5.0, 2.0, 9.0])), "[5.0, 2.0, 9.0]", "using Adaptive"),
            (sun().with_splits(Splits::Manual(vec![5.0])), "3 ascending", "using Adaptive"),
            (sun().with_blend(f32::NAN), "blend is NaN", "using 0.05"),
            (sun().with_max_distance(-1.0), "max_distance is Some(-1.0)", "using None"),
            (sun().with_filter(ShadowFilter::Pcf(99)), "filter width is 99", "using 31"),
            (SunShadows::classic().with_epsilon(-1.0), "epsilon is Some(-1.0)", "using Some(0.001)"),
            (sun().with_angle_step(-1.0), "angle_step is -1.0", "using 0.0"),
            (sun().with_angular_diameter(3.0), "angular_diameter is 3.0", "using 0.35"),
            (sun().with_strength(f32::INFINITY), "strength is inf", "using 1.0"),
            (sun().with_tint(LinearRgba::rgb(f32::NAN, 2.0, 0.5)), "red: NaN", "red: 0.0, green: 1.0"),
            (boxed(fixed.with_target(Vec3::NAN)), "target is Vec3(NaN", "using Vec3(0.0"),
            (boxed(fixed.with_distance(f32::INFINITY)), "distance is inf", "using 50.0"),
            (boxed(fixed.with_ortho_size(0.0)), "ortho_size is 0.0", "using 50.0"),
            (boxed(fixed.with_near(200.0)), "(200.0, 100.0)", "using (0.1, 100.0)"),
        ];
        for (settings, value, instead) in cases {
            let (valid, problems) = settings.validated(8192);
            let [Problem { message, .. }] = &problems[..] else {
                panic!("{value}: {problems:?}");
            };
            assert!(message.contains(value) && message.contains(instead), "{message}");
            assert_eq!(valid.validated(8192).1, vec![], "{value}");
        }
    }
}
