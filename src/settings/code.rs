//! Writes settings as the Rust that makes them.

use bevy::prelude::*;

use super::{FixedBox, LampShadows, ShadowFit, Splits, SunShadows};

/// Each field's name, and the argument of its `with_*` method if it has a value.
type Arguments<const N: usize> = [(&'static str, Option<String>); N];

impl SunShadows {
    /// The presets, each with the name of its function.
    pub(crate) fn presets() -> [(&'static str, Self); 4] {
        [
            ("classic", Self::classic()),
            ("low", Self::low()),
            ("default", Self::default()),
            ("high", Self::high()),
        ]
    }

    /// A Rust expression for these settings. It needs the preludes of Bevy and of this crate.
    /// How it is laid out may change.
    ///
    /// ```
    /// # use bevy_gnomon::prelude::*;
    /// let code = SunShadows::default().with_cascades(2).to_rust();
    /// assert!(code.contains(".with_cascades(2)"));
    /// ```
    pub fn to_rust(&self) -> String {
        if let Some((name, _)) = Self::presets().into_iter().find(|(_, preset)| preset == self) {
            return format!("SunShadows::{name}()");
        }
        builder_calls("SunShadows", self.arguments(), Self::default().arguments())
    }

    fn arguments(&self) -> Arguments<18> {
        // Naming every field makes a new one a compile error here.
        let Self {
            enabled,
            fit,
            cascades,
            splits,
            selection,
            blend,
            map_size,
            max_distance,
            filter,
            epsilon,
            cache,
            angle_step,
            angular_diameter,
            strength,
            tint,
            partial,
            debug,
            two_sided,
        } = self;
        [
            ("enabled", Some(enabled.to_string())),
            ("fit", Some(fit_code(fit))),
            ("cascades", Some(cascades.to_string())),
            ("splits", Some(splits_code(splits))),
            ("selection", Some(format!("CascadeSelection::{selection:?}"))),
            ("blend", Some(number(blend))),
            ("map_size", map_size.map(|size| size.to_string())),
            ("max_distance", max_distance.as_ref().map(number)),
            ("filter", Some(format!("ShadowFilter::{filter:?}"))),
            ("epsilon", epsilon.as_ref().map(number)),
            ("cache", Some(cache.to_string())),
            ("angle_step", Some(number(angle_step))),
            ("angular_diameter", Some(number(angular_diameter))),
            ("strength", Some(number(strength))),
            ("tint", Some(color_code(tint))),
            ("partial", Some(partial.to_string())),
            ("debug", Some(format!("ShadowDebug::{debug:?}"))),
            ("two_sided", Some(two_sided.to_string())),
        ]
    }
}

impl LampShadows {
    /// A Rust expression for these settings, as [`SunShadows::to_rust`] gives for a sun.
    pub fn to_rust(&self) -> String {
        builder_calls("LampShadows", self.arguments(), Self::default().arguments())
    }

    fn arguments(&self) -> Arguments<11> {
        let Self {
            enabled,
            map_size,
            filter,
            radius,
            strength,
            tint,
            partial,
            priority,
            fade_distance,
            cache,
            two_sided,
        } = self;
        [
            ("enabled", Some(enabled.to_string())),
            ("map_size", map_size.map(|size| size.to_string())),
            ("filter", Some(format!("ShadowFilter::{filter:?}"))),
            ("radius", Some(number(radius))),
            ("strength", Some(number(strength))),
            ("tint", Some(color_code(tint))),
            ("partial", Some(partial.to_string())),
            ("priority", Some(number(priority))),
            ("fade_distance", fade_distance.as_ref().map(number)),
            ("cache", Some(cache.to_string())),
            ("two_sided", Some(two_sided.to_string())),
        ]
    }
}

fn builder_calls<const N: usize>(name: &str, own: Arguments<N>, default: Arguments<N>) -> String {
    let changed = own.into_iter().zip(default).filter(|(own, default)| own != default);
    let calls =
        changed.filter_map(|((field, argument), _)| Some(format!("\n    .with_{field}({})", argument?)));
    format!("{name}::default()") + &calls.collect::<String>()
}

fn number(value: &f32) -> String {
    match *value {
        f32::INFINITY => "f32::INFINITY".into(),
        f32::NEG_INFINITY => "f32::NEG_INFINITY".into(),
        _ if value.is_nan() => "f32::NAN".into(),
        _ => format!("{value:?}"),
    }
}

fn numbers(values: &[f32]) -> String {
    values.iter().map(number).collect::<Vec<_>>().join(", ")
}

fn fit_code(fit: &ShadowFit) -> String {
    let ShadowFit::FixedBox(fixed) = fit else {
        return format!("ShadowFit::{fit:?}");
    };
    let calls = |&FixedBox { target, distance, ortho_size, near, far }: &FixedBox| {
        [
            format!(".with_target(Vec3::new({}))", numbers(&target.to_array())),
            format!(".with_distance({})", number(&distance)),
            format!(".with_ortho_size({})", number(&ortho_size)),
            format!(".with_near({})", number(&near)),
            format!(".with_far({})", number(&far)),
        ]
    };
    let defaults = calls(&FixedBox::default());
    let changed: String = calls(fixed).into_iter().filter(|call| !defaults.contains(call)).collect();
    format!("ShadowFit::FixedBox(FixedBox::default(){changed})")
}

fn splits_code(splits: &Splits) -> String {
    match splits {
        Splits::Practical(lambda) => format!("Splits::Practical({})", number(lambda)),
        Splits::Manual(depths) => format!("Splits::Manual(vec![{}])", numbers(depths)),
        _ => format!("Splits::{splits:?}"),
    }
}

/// A colour of another space becomes its linear equal.
fn color_code(color: &Color) -> String {
    match color {
        Color::Srgba(srgb) => format!("Color::srgba({})", numbers(&srgb.to_f32_array())),
        _ => format!("Color::linear_rgba({})", numbers(&color.to_linear().to_f32_array())),
    }
}
