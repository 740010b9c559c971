//! Records: structs that are declared once, in Rust, and are read in WESL by generated code.

use bevy::prelude::*;

const SLOT_FLOATS: usize = 18;
pub(crate) type Slot = [f32; SLOT_FLOATS];

/// Which lights' slots a record lies among.
#[derive(Clone, Copy)]
pub(crate) enum Half {
    Suns,
    Lamps,
}

/// How a list of small records lies among the lamps' slots.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    /// Each has a slot to itself, so a shader loads only the one that it wants.
    Loose,
    /// As many share a slot as fit, since a uniform buffer has few slots.
    Tight,
}

/// Hands out the floats of a record to its fields, in the same way for writing and for reading.
#[derive(Default)]
pub(crate) struct Places {
    next: usize,
    /// A float that has room for a second small number.
    half_full: Option<usize>,
}

impl Places {
    /// For the record that follows `index` others of its kind in one slot.
    fn after<R: Record>(index: usize) -> Self {
        Self { next: index * R::HALVES.div_ceil(2), half_full: None }
    }

    fn float(&mut self) -> usize {
        self.next += 1;
        self.next - 1
    }

    /// A float, and a small number's first bit in it.
    fn half(&mut self) -> (usize, u32) {
        match self.half_full.take() {
            Some(float) => (float, 11),
            None => {
                let float = self.float();
                self.half_full = Some(float);
                (float, 0)
            }
        }
    }
}

/// The WESL expression for a float of a record.
fn wesl_float(float: usize) -> String {
    let (slot, float) = (float / SLOT_FLOATS, float % SLOT_FLOATS);
    format!("s{slot}x[{}][{}]", float / 4, float % 4)
}

/// A type that a record can hold.
pub(crate) trait Field {
    const WESL: &str;
    /// Its size, in halves of a float.
    const HALVES: usize;
    fn write(&self, places: &mut Places, floats: &mut [f32]);
    /// The WESL expression that undoes `write`.
    fn read(places: &mut Places) -> String;
}

pub(crate) trait Record: Field + Sized {
    /// Each field's name and WESL type.
    const FIELDS: &[(&str, &str)];
    const SLOTS: usize = Self::HALVES.div_ceil(SLOT_FLOATS * 2);

    fn append_to(&self, slots: &mut Vec<Slot>) {
        let first = slots.len();
        slots.resize(first + Self::SLOTS, Slot::default());
        self.write(&mut Places::default(), slots[first..].as_flattened_mut());
    }

    fn sharing_a_slot(packing: Packing) -> usize {
        const { assert!(Self::SLOTS == 1, "each record of a list must fit in a slot") };
        if packing == Packing::Tight { SLOT_FLOATS / Self::HALVES.div_ceil(2) } else { 1 }
    }

    fn append_list_to(list: &[Self], packing: Packing, slots: &mut Vec<Slot>) {
        for sharing in list.chunks(Self::sharing_a_slot(packing)) {
            let slot = slots.push_mut(Slot::default());
            for (index, record) in sharing.iter().enumerate() {
                record.write(&mut Places::after::<Self>(index), slot);
            }
        }
    }

    fn wesl_struct() -> String {
        let fields: Vec<_> = Self::FIELDS.iter().map(|(name, kind)| format!("{name}: {kind}")).collect();
        format!("struct {} {{ {} }}\n", Self::WESL, fields.join(", "))
    }

    /// Declares `read_NAME(slot)` and `NAME_SLOTS`. What a shader does not use of a record is never loaded.
    fn wesl_reader(name: &str, half: Half) -> String {
        let load = match half {
            Half::Suns => "storage::sun_slot",
            Half::Lamps => "storage::lamp_slot",
        };
        let loads = (0..Self::SLOTS).map(|slot| format!("let s{slot}x = {load}(slot + {slot}u);"));
        let record = Self::read(&mut Places::default());
        format!(
            "const {}_SLOTS = {}u;\nfn read_{name}(slot: u32) -> {} {{ {} return {record}; }}\n",
            name.to_uppercase(),
            Self::SLOTS,
            Self::WESL,
            loads.collect::<String>(),
        )
    }

    /// Declares `read_NAME(first, index)`, for the list that starts in a slot.
    fn wesl_list_reader(name: &str) -> String {
        let read = |index| Self::read(&mut Places::after::<Self>(index));
        let (kind, count, first) = (Self::WESL, Self::sharing_a_slot(Packing::Tight), read(0));
        let others: String = (1..count)
            .map(|place| format!("if index % {count}u == {place}u {{ return {}; }}", read(place)))
            .collect();
        format!(
            "fn read_{name}(first: u32, index: u32) -> {kind} {{
    @if(AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_3)
    let s0x = storage::lamp_slot(first + index);
    @else {{ let s0x = storage::lamp_slot(first + index / {count}u); {others} }}
    return {first};
}}\n"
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
            const WESL: &str = stringify!($name);
            const HALVES: usize = 0 $(+ <$kind as $crate::engine::Field>::HALVES)*;

            fn write(&self, places: &mut $crate::engine::Places, floats: &mut [f32]) {
                $($crate::engine::Field::write(&self.$field, places, floats);)*
            }

            fn read(places: &mut $crate::engine::Places) -> String {
                let fields = [$(<$kind as $crate::engine::Field>::read(places)),*];
                format!("{}({})", stringify!($name), fields.join(", "))
            }
        }

        impl $crate::engine::Record for $name {
            const FIELDS: &[(&str, &str)] = &[$((stringify!($field), <$kind as $crate::engine::Field>::WESL)),*];
        }
    )*};
}
pub(crate) use records;

macro_rules! vectors {
    ($($kind:ty: $name:literal, $count:literal;)*) => {$(
        impl Field for $kind {
            const WESL: &str = $name;
            const HALVES: usize = $count * 2;

            fn write(&self, places: &mut Places, floats: &mut [f32]) {
                for value in bytemuck::cast::<Self, [f32; $count]>(*self) {
                    floats[places.float()] = value;
                }
            }

            fn read(places: &mut Places) -> String {
                format!("{}({})", $name, [(); $count].map(|()| wesl_float(places.float())).join(", "))
            }
        }
    )*};
}

vectors! {
    f32: "f32", 1;
    Vec2: "vec2<f32>", 2;
    Vec3: "vec3<f32>", 3;
    Vec4: "vec4<f32>", 4;
    [Vec4; 2]: "mat2x4<f32>", 8;
    [Vec4; 3]: "mat3x4<f32>", 12;
}

/// Up to 2²³ - 1. It travels as the mantissa of an ordinary float, since a GPU may flush a subnormal one.
impl Field for u32 {
    const WESL: &str = "u32";
    const HALVES: usize = 2;

    fn write(&self, places: &mut Places, floats: &mut [f32]) {
        floats[places.float()] = f32::from_bits(1.0_f32.to_bits() | (*self).min(0x7f_ffff));
    }

    fn read(places: &mut Places) -> String {
        format!("(bitcast<u32>({}) & 0x7fffffu)", wesl_float(places.float()))
    }
}

/// Up to 2047. Two share a mantissa.
impl Field for u16 {
    const WESL: &str = "u32";
    const HALVES: usize = 1;

    fn write(&self, places: &mut Places, floats: &mut [f32]) {
        let (float, bit) = places.half();
        floats[float] = f32::from_bits(floats[float].max(1.0).to_bits() | u32::from(*self).min(0x7ff) << bit);
    }

    fn read(places: &mut Places) -> String {
        let (float, bit) = places.half();
        format!("((bitcast<u32>({}) >> {bit}u) & 0x7ffu)", wesl_float(float))
    }
}

impl Field for bool {
    const WESL: &str = "bool";
    const HALVES: usize = 2;

    fn write(&self, places: &mut Places, floats: &mut [f32]) {
        floats[places.float()] = f32::from(*self);
    }

    fn read(places: &mut Places) -> String {
        format!("({} != 0.0)", wesl_float(places.float()))
    }
}
