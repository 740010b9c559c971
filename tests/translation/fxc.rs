//! What FXC refuses, and other compilers accept. It is the compiler of DirectX, and of WebGL2 on Windows.

use naga::{Block, Expression, Function, Handle, Module, SampleLevel, Statement, TypeInner, valid};

use crate::variants::name_of;

/// Each fault that the entry point reaches, with the function that holds it.
pub fn faults(module: &Module, info: &valid::ModuleInfo) -> Vec<String> {
    let mut search = Search { module, info, faults: Vec::new() };
    let entry = &module.entry_points[0].function;
    search.block(&entry.body, (entry, info.get_entry_point(0)), false);
    search.faults.sort();
    search.faults.dedup();
    search.faults
}

type Scope<'a> = (&'a Function, &'a valid::FunctionInfo);

struct Search<'a> {
    module: &'a Module,
    info: &'a valid::ModuleInfo,
    faults: Vec<String>,
}

impl<'a> Search<'a> {
    /// FXC inlines every call, so a caller's loop counts as the callee's.
    fn block(&mut self, block: &Block, scope: Scope<'a>, in_loop: bool) {
        let name = name_of(scope.0);
        for statement in block {
            match statement {
                Statement::Emit(range)
                    if in_loop && range.clone().any(|at| takes_gradient(&scope.0.expressions[at])) =>
                {
                    self.faults.push(format!("{name} takes a gradient inside a loop"));
                }
                Statement::Store { pointer, .. } if self.is_unknown_component(*pointer, scope) => {
                    self.faults.push(format!("{name} writes to a component chosen at run time"));
                }
                Statement::Store { pointer, .. } if self.is_narrow_matrix_member(*pointer, scope) => {
                    self.faults
                        .push(format!("{name} writes to a member with two rows, which naga's HLSL loses"));
                }
                Statement::Call { function, .. } => {
                    let callee = &self.module.functions[*function];
                    self.block(&callee.body, (callee, &self.info[*function]), in_loop);
                }
                Statement::Loop { body, continuing, .. } => {
                    self.block(body, scope, true);
                    self.block(continuing, scope, true);
                }
                Statement::If { accept, reject, .. } => {
                    self.block(accept, scope, in_loop);
                    self.block(reject, scope, in_loop);
                }
                Statement::Switch { cases, .. } => {
                    cases.iter().for_each(|case| self.block(&case.body, scope, in_loop));
                }
                Statement::Block(inner) => self.block(inner, scope, in_loop),
                _ => {}
            }
        }
    }

    /// naga passes the struct to its setter by value.
    fn is_narrow_matrix_member(&self, pointer: Handle<Expression>, scope: Scope) -> bool {
        let types = &self.module.types;
        let pointee = |pointer: Handle<Expression>| match *scope.1[pointer].ty.inner_with(types) {
            TypeInner::Pointer { base, .. } => Some(&types[base].inner),
            _ => None,
        };
        let Expression::AccessIndex { base, .. } = scope.0.expressions[pointer] else { return false };
        let is_narrow =
            matches!(pointee(pointer), Some(TypeInner::Matrix { rows: naga::VectorSize::Bi, .. }));
        is_narrow && matches!(pointee(base), Some(TypeInner::Struct { .. }))
            || self.is_narrow_matrix_member(base, scope)
    }

    fn is_unknown_component(&self, pointer: Handle<Expression>, scope: Scope) -> bool {
        match scope.0.expressions[pointer] {
            Expression::AccessIndex { base, .. } => self.is_unknown_component(base, scope),
            Expression::Access { base, .. } => {
                let types = &self.module.types;
                let lives_in_registers = match *scope.1[base].ty.inner_with(types) {
                    TypeInner::Pointer { base, .. } => {
                        matches!(types[base].inner, TypeInner::Vector { .. } | TypeInner::Matrix { .. })
                    }
                    _ => true,
                };
                lives_in_registers || self.is_unknown_component(base, scope)
            }
            _ => false,
        }
    }
}

fn takes_gradient(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::Derivative { .. }
            | Expression::ImageSample { level: SampleLevel::Auto | SampleLevel::Bias(_), .. }
    )
}

#[test]
fn the_search_finds_each_fault_and_no_other() {
    let faults_of = |body: &str| {
        let source = format!(
            "fn slope(x: f32) -> f32 {{ return dpdx(x); }}
            @fragment fn main(@location(0) x: f32) -> @location(0) vec4<f32> {{
                var v = vec4(x); var m = mat2x2(x, x, x, x); var a = array(v, v); let n = i32(x);
                {body}
                return v;
            }}"
        );
        let module = naga::front::wgsl::parse_str(&source).unwrap();
        let validator = valid::Validator::new(valid::ValidationFlags::all(), Default::default());
        faults(&module, &{ validator }.validate(&module).unwrap())
    };
    for write in ["v[n] = x;", "m[n].x = x;", "m[0][n] = x;", "a[1][n] = x;"] {
        assert_eq!(faults_of(write), ["main writes to a component chosen at run time"], "{write}");
    }
    assert_eq!(faults_of("while v.x < 9.0 { v.x += slope(x); }"), ["slope takes a gradient inside a loop"]);
    assert_eq!(faults_of("v[1] = slope(v[n]); a[n].x = x; while v.x < 9.0 { v.x += x; }"), [""; 0]);
}

#[test]
fn a_store_to_a_member_with_two_rows_is_a_fault() {
    let faults_of = |store: &str| {
        let source = format!(
            "struct Blur {{ sides: mat2x2f, most: vec2f }}
            @fragment fn main() -> @location(0) vec2f {{ var blur: Blur; {store}; return blur.sides * blur.most; }}"
        );
        let module = naga::front::wgsl::parse_str(&source).unwrap();
        let info = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all())
            .validate(&module);
        faults(&module, &info.unwrap()).len()
    };
    assert_eq!(
        ["blur.sides = mat2x2f()", "blur.sides[0].x = 1.0", "blur.most.x = 1.0"].map(faults_of),
        [1, 1, 0]
    );
}
