//! Functions, calls and entry points.

use super::ssa::Body;
use super::types::require_count;
use super::{Frontend, Mistake, MistakeKind, Ty, TyKind, Val};
use crate::{ExecutionMode, ExecutionModel, FunctionControl, FunctionId, Instructions, Shorthands, TypeId};

/// A function that is declared, and can be called before or after its body is written.
///
/// See the [module's example](super).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Func {
    id: FunctionId,
    index: usize,
}

impl Func {
    /// Its id, for the builder's methods.
    pub fn id(self) -> FunctionId {
        self.id
    }
}

#[derive(Clone, Debug)]
pub(super) struct Signature {
    pub name: String,
    pub result: Ty,
    pub parameters: Vec<(String, Ty)>,
    has_body: bool,
}

const UNKNOWN: MistakeKind = MistakeKind::Nesting("the function belongs to another front end");

impl Frontend {
    /// Declares a function, with the name and the type of each parameter.
    #[track_caller]
    pub fn declare_function(&mut self, name: &str, result: Ty, parameters: &[(&str, Ty)]) -> Result<Func, Mistake> {
        self.checked("declare_function", |f| {
            parameters.iter().try_for_each(|&(_, ty)| f.require(*f.kind(ty) != TyKind::Void, "a type of value", ty))?;
            let parameters = parameters.iter().map(|&(name, ty)| (name.to_owned(), ty)).collect();
            f.functions.push(Signature { name: name.to_owned(), result, parameters, has_body: false });
            Ok(Func { id: f.b.reserve(), index: f.functions.len() - 1 })
        })
    }

    /// Begins the body of a function, and returns the values of its parameters.
    #[track_caller]
    pub fn begin_function(&mut self, function: Func) -> Result<Vec<Val>, Mistake> {
        self.checked("begin_function", |f| {
            if f.body.is_some() {
                return Err(MistakeKind::Nesting("another function is open"));
            }
            let signature = f.functions.get_mut(function.index).ok_or(UNKNOWN)?;
            if std::mem::replace(&mut signature.has_body, true) {
                return Err(MistakeKind::Nesting("the function has a body already"));
            }
            let signature = signature.clone();
            let result = f.id_of(signature.result, None);
            let types: Vec<TypeId> = signature.parameters.iter().map(|&(_, ty)| f.id_of(ty, None)).collect();
            let function_type = f.b.type_function(result, types.iter().copied());
            f.b.with_id(function.id).function(result, FunctionControl::None, function_type);
            f.name(function.id.into(), &signature.name);
            let mut values = Vec::new();
            for (type_id, (name, ty)) in types.into_iter().zip(&signature.parameters) {
                let value = Val::new(f.b.function_parameter(type_id), *ty);
                f.name(value.into(), name);
                values.push(value);
            }
            f.body = Some(Body::new(function, signature.result, f.b.label()));
            f.describe_function(function, &signature, &values);
            Ok(values)
        })
    }

    /// Ends the open function. One without a result returns by itself.
    #[track_caller]
    pub fn end_function(&mut self) -> Result<(), Mistake> {
        self.checked("end_function", |f| {
            let result = f.body()?.result;
            if !f.constructs.is_empty() {
                return Err(MistakeKind::Nesting("an `if`, a loop or a switch is still open"));
            } else if f.is_reachable() && *f.kind(result) != TyKind::Void {
                return Err(MistakeKind::Nesting(
                    "the end of a function with a result can be reached without a return",
                ));
            }
            f.terminate(|b| b.return_void())?;
            f.complete_phis();
            f.b.function_end();
            Ok(())
        })
    }

    /// Calls a function. If it has no result, the value has the void type.
    #[track_caller]
    pub fn call(&mut self, function: Func, arguments: &[Val]) -> Result<Val, Mistake> {
        self.checked("call", |f| {
            let signature = f.functions.get(function.index).ok_or(UNKNOWN)?;
            require_count(arguments.len(), signature.parameters.len())?;
            arguments
                .iter()
                .zip(&signature.parameters)
                .try_for_each(|(&argument, &(_, ty))| f.require_type(argument, ty))?;
            f.value(signature.result, |b, ty| b.function_call(ty, function.id, arguments.iter().map(|it| it.id)))
        })
    }

    /// Makes a function an entry point under its own name.
    #[track_caller]
    pub fn entry_point(
        &mut self,
        stage: ExecutionModel,
        function: Func,
        modes: &[ExecutionMode],
    ) -> Result<(), Mistake> {
        self.checked("entry_point", |f| {
            let signature = f.functions.get(function.index).ok_or(UNKNOWN)?;
            f.require(*f.kind(signature.result) == TyKind::Void, "a function without a result", signature.result)?;
            signature
                .parameters
                .iter()
                .try_for_each(|&(_, ty)| f.require(false, "a function without parameters", ty))?;
            f.b.entry_point(stage, function.id, &signature.name, []);
            modes.iter().for_each(|&mode| f.b.execution_mode(function.id, mode));
            Ok(())
        })
    }
}
