//! Records: structs that are declared once, in Rust, and are read in WGSL by generated code.

use bevy::prelude::*;

pub(crate) type Slot = [f32; 18];

/// Which lights' slots a record lies among.
#[derive(Clone, Copy)]
pub(crate) enum Half {
    Suns,
    Lamps,
}

/// Hands out the WGSL expression for each float of a record in turn.
pub(crate) type Words<'a> = &'a mut dyn FnMut() -> String;

/// A type that a record can hold.
pub(crate) trait Field {
    const WGSL: &str;
    const FLOATS: usize;
    fn write(&self, floats: &mut Vec<f32>);
    /// The WGSL expression that undoes `write`.
    fn read(words: Words) -> String;
}

pub(crate) trait Record: Field {
    /// Each field's name and WGSL type.
    const FIELDS: &[(&str, &str)];
    const SLOTS: usize = Self::FLOATS.div_ceil(size_of::<Slot>() / 4);

    fn append_to(&self, slots: &mut Vec<Slot>) {
        let mut floats = Vec::with_capacity(Self::SLOTS * size_of::<Slot>() / 4);
        self.write(&mut floats);
        floats.resize(Self::SLOTS * size_of::<Slot>() / 4, 0.0);
        slots.extend_from_slice(floats.as_chunks().0);
    }

    fn wgsl_struct() -> String {
        let fields: Vec<_> = Self::FIELDS.iter().map(|(name, kind)| format!("{name}: {kind}")).collect();
        format!("struct {} {{ {} }}\n", Self::WGSL, fields.join(", "))
    }

    /// Declares `read_NAME(slot)` and `NAME_SLOTS`. What a shader does not use of a record is never loaded.
    fn wgsl_reader(name: &str, half: Half) -> String {
        let load = match half {
            Half::Suns => "bevy_gnomon::storage::sun_slot",
            Half::Lamps => "bevy_gnomon::storage::lamp_slot",
        };
        let loads = (0..Self::SLOTS).map(|slot| format!("let s{slot}x = {load}(slot + {slot}u);"));
        let mut places = (0..).flat_map(|slot| (0..size_of::<Slot>() / 4).map(move |float| (slot, float)));
        let record = Self::read(&mut || {
            let (slot, float) = places.next().unwrap_or_default();
            format!("s{slot}x[{}][{}]", float / 4, float % 4)
        });
        format!(
            "const {}_SLOTS = {}u;\nfn read_{name}(slot: u32) -> {} {{ {} return {record}; }}\n",
            name.to_uppercase(),
            Self::SLOTS,
            Self::WGSL,
            loads.collect::<String>(),
        )
    }
}

/// Declares structs as [`Record`]s. They can hold each other.
macro_rules! records {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub(super) struct $name { $($(#[$field_doc])* pub $field: $kind,)* }

        impl $crate::engine::Field for $name {
            const WGSL: &str = stringify!($name);
            const FLOATS: usize = 0 $(+ <$kind as $crate::engine::Field>::FLOATS)*;

            fn write(&self, floats: &mut Vec<f32>) {
                $($crate::engine::Field::write(&self.$field, floats);)*
            }

            fn read(words: $crate::engine::Words) -> String {
                let fields = [$(<$kind as $crate::engine::Field>::read(words)),*];
                format!("{}({})", stringify!($name), fields.join(", "))
            }
        }

        impl $crate::engine::Record for $name {
            const FIELDS: &[(&str, &str)] = &[$((stringify!($field), <$kind as $crate::engine::Field>::WGSL)),*];
        }
    )*};
}
pub(crate) use records;

macro_rules! vectors {
    ($($kind:ty: $wgsl:literal, $count:literal;)*) => {$(
        impl Field for $kind {
            const WGSL: &str = $wgsl;
            const FLOATS: usize = $count;

            fn write(&self, floats: &mut Vec<f32>) {
                floats.extend(bytemuck::cast::<Self, [f32; $count]>(*self));
            }

            fn read(words: Words) -> String {
                format!("{}({})", $wgsl, [(); $count].map(|()| words()).join(", "))
            }
        }
    )*};
}

vectors! {
    f32: "f32", 1;
    Vec2: "vec2<f32>", 2;
    Vec3: "vec3<f32>", 3;
    Vec4: "vec4<f32>", 4;
    [Vec4; 3]: "mat3x4<f32>", 12;
}

/// Up to 2²³ - 1. It travels as the mantissa of an ordinary float, since a GPU may flush a subnormal one.
impl Field for u32 {
    const WGSL: &str = "u32";
    const FLOATS: usize = 1;

    fn write(&self, floats: &mut Vec<f32>) {
        floats.push(f32::from_bits(1.0_f32.to_bits() | (*self).min(0x7f_ffff)));
    }

    fn read(words: Words) -> String {
        format!("(bitcast<u32>({}) & 0x7fffffu)", words())
    }
}

impl Field for bool {
    const WGSL: &str = "bool";
    const FLOATS: usize = 1;

    fn write(&self, floats: &mut Vec<f32>) {
        floats.push(f32::from(*self));
    }

    fn read(words: Words) -> String {
        format!("({} != 0.0)", words())
    }
}
