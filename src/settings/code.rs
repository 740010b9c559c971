//! Writes settings as the Rust that makes them.

use bevy::prelude::*;

use super::{
    CascadeSelection, FixedBox, LampShadows, ShadowDebug, ShadowFilter, ShadowFit, Splits, SunShadows,
};

/// Each field's name, and the argument of its `with_*` method.
type Arguments = Vec<(&'static str, String)>;

/// A field that is not named here is a compile error.
macro_rules! arguments {
    ($($field:ident)* $(; $left_out:ident)?) => {
        fn arguments(&self) -> Arguments {
            let Self { $($field,)* $($left_out: _)? } = self;
            vec![$((stringify!($field), $field.code())),*]
        }
    };
}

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
        builder_calls("SunShadows", self.arguments(), Self::default().arguments(), "\n    ")
    }

    arguments!(enabled fit cascades splits selection blend map_size max_distance filter epsilon cache angle_step
        angular_diameter strength tint partial debug two_sided);
}

impl LampShadows {
    /// A Rust expression for these settings, as [`SunShadows::to_rust`] gives for a sun. It leaves out
    /// [`ignored`](Self::ignored), since code cannot name an entity.
    pub fn to_rust(&self) -> String {
        builder_calls("LampShadows", self.arguments(), Self::default().arguments(), "\n    ")
    }

    arguments!(enabled map_size filter radius strength tint partial priority fade_distance cache two_sided; ignored);
}

impl FixedBox {
    arguments!(target distance ortho_size near far);
}

fn builder_calls(name: &str, own: Arguments, default: Arguments, gap: &str) -> String {
    let changed = own.into_iter().zip(default).filter(|(own, default)| own != default);
    let calls = changed.map(|((field, argument), _)| format!("{gap}.with_{field}({argument})"));
    format!("{name}::default()") + &calls.collect::<String>()
}

trait Code {
    /// As the argument of a `with_*` method.
    fn code(&self) -> String;
}

macro_rules! code {
    ($($kind:ty => |$value:ident| $code:expr,)*) => {$(
        impl Code for $kind {
            fn code(&self) -> String {
                let $value = self;
                $code
            }
        }
    )*};
}

code! {
    bool => |value| value.to_string(),
    u32 => |value| value.to_string(),
    f32 => |value| match *value {
        f32::INFINITY => "f32::INFINITY".into(),
        f32::NEG_INFINITY => "f32::NEG_INFINITY".into(),
        _ if value.is_nan() => "f32::NAN".into(),
        _ => format!("{value:?}"),
    },
    [f32] => |values| values.iter().map(Code::code).collect::<Vec<_>>().join(", "),
    Vec3 => |vector| format!("Vec3::new({})", vector.to_array().code()),
    // A colour of another space becomes its linear equal.
    Color => |color| match color {
        Color::Srgba(srgb) => format!("Color::srgba({})", srgb.to_f32_array().code()),
        _ => format!("Color::linear_rgba({})", color.to_linear().to_f32_array().code()),
    },
    CascadeSelection => |selection| format!("CascadeSelection::{selection:?}"),
    ShadowDebug => |debug| format!("ShadowDebug::{debug:?}"),
    ShadowFilter => |filter| format!("ShadowFilter::{filter:?}"),
    ShadowFit => |fit| match fit {
        ShadowFit::FixedBox(fixed) => {
            let calls = builder_calls("FixedBox", fixed.arguments(), FixedBox::default().arguments(), "");
            format!("ShadowFit::FixedBox({calls})")
        }
        _ => format!("ShadowFit::{fit:?}"),
    },
    Splits => |splits| match splits {
        Splits::Practical(lambda) => format!("Splits::Practical({})", lambda.code()),
        Splits::Manual(depths) => format!("Splits::Manual(vec![{}])", depths.code()),
        _ => format!("Splits::{splits:?}"),
    },
}

impl<T: Code> Code for Option<T> {
    fn code(&self) -> String {
        self.as_ref().map_or("None".into(), Code::code)
    }
}
