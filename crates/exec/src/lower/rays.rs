//! Ray queries. A query is a local with the words of a [`Query`], and an acceleration structure is a pointer to its
//! words, from which the properties of a hit are loaded.

use super::numbers::{FLOAT, WORD};
use super::pointers::Pointer;
use super::{Lowered, Lowering, Number};
use crate::code::{Effect, Value};
use crate::machine::Access;
use crate::monitor::Cause;
use crate::operations::{FindAddress, Load, Proceed};
use crate::rays::{Hit, HitKind, Query, instance, primitive};
use crate::rules;
use crate::shown::Shown;
use spirvkit_core::Inst;
use spirvkit_core::arithmetic::{Calculator, Format, matrix_product};
use spirvkit_core::grammar::{Op, RayFlags, word};

fn float(value: Value) -> Number {
    Number::new(FLOAT, &[value])
}

impl<'m> Lowering<'m> {
    pub(super) fn ray_query(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        let op = inst.op();
        if op == Op::ConvertUToAccelerationStructureKHR {
            let address = self.words(inst.id(word::ConvertUToAccelerationStructureKHR::ACCEL))?;
            self.needs.reads_addresses = true;
            let region = self.operation(FindAddress, Effect::None, &address[1..], 1)[0];
            return self.define(vec![address[0], region]).map(|()| true);
        }
        let variable = inst.id(if inst.result().is_some() {
            word::RayQueryProceedKHR::RAY_QUERY
        } else {
            word::RayQueryInitializeKHR::RAY_QUERY
        });
        let is_query = self.module.ty(self.module.type_of(variable).element).op == Op::TypeRayQueryKHR;
        if !is_query || !self.module.type_of(variable).is_pointer() {
            return Ok(false);
        }
        let pointer = self.pointer(variable)?;
        if op == Op::RayQueryInitializeKHR {
            let query = self.initial_query(inst)?;
            return self.save_query(&pointer, &query).map(|()| true);
        }
        let mut words = self.load(&pointer, pointer.ty)?.into_iter();
        let zero = self.code.constant(0);
        let mut query = Query::from_words(|| words.next().unwrap_or(zero));
        match op {
            Op::RayQueryProceedKHR => {
                let inputs: Vec<_> = query.words().collect();
                let mut outputs = self.operation(Proceed, Effect::Acts, &inputs, inputs.len() + 1).into_iter();
                let Query { next_instance, next_primitive, candidate, committed, .. } =
                    Query::from_words(|| outputs.next().unwrap_or(zero));
                query = Query { next_instance, next_primitive, candidate, committed, ..query };
                self.define(outputs.collect())?;
            }
            Op::RayQueryTerminateKHR => query.next_instance = self.code.constant(Query::<u32>::FINISHED),
            Op::RayQueryConfirmIntersectionKHR => self.commit(&mut query, HitKind::Triangle, "confirms a triangle"),
            Op::RayQueryGenerateIntersectionKHR => {
                let t = self.number(inst.id(word::RayQueryGenerateIntersectionKHR::HIT_T))?;
                let is_early = self.compare(Op::FUnordLessThan, t, float(query.t_min));
                let is_late = self.compare(Op::FOrdGreaterThan, t, float(query.committed.t));
                let is_outside = self.apply(Op::LogicalOr, &[is_early, is_late]);
                let problem = "generates a hit that is not between the ray's start and the committed hit";
                self.alarm(
                    &rules::RAY_QUERY,
                    is_outside,
                    problem.into(),
                    &[t, float(query.t_min), float(query.committed.t)],
                );
                query.candidate.t = t.low();
                self.commit(&mut query, HitKind::Box, "generates a hit on a box");
            }
            _ => {
                let Some(words) = self.query_property(inst, &query) else { return Ok(false) };
                return self.define(words).map(|()| true);
            }
        }
        self.save_query(&pointer, &query).map(|()| true)
    }

    fn save_query(&mut self, pointer: &Pointer, query: &Query<Value>) -> Lowered {
        self.store(pointer, pointer.ty, &query.words().collect::<Vec<_>>())
    }

    fn initial_query(&mut self, inst: Inst<'m>) -> Lowered<Query<Value>> {
        let operands: Vec<_> =
            inst.ids_from(word::RayQueryInitializeKHR::ACCEL).map(|id| self.words(id)).collect::<Lowered<_>>()?;
        // The operands come in the order of the query's first words, and then the end of the ray.
        let (given, zero) = (operands.concat(), self.code.constant(0));
        let Some((&t_max, ray)) = given.split_last() else { return self.unsupported("this ray query") };
        let mut words = ray.iter().copied();
        let mut query = Query::from_words(|| words.next().unwrap_or(zero));
        query.next_instance = self.code.constant(Query::<u32>::FIRST_NODE);
        query.committed.t = t_max;

        let (t_min, t_max) = (float(query.t_min), float(t_max));
        let mut flaws =
            vec![self.compare_constant(Op::FUnordLessThan, t_min, 0), self.compare(Op::FUnordLessThan, t_max, t_min)];
        for coordinate in query.origin.into_iter().chain(query.direction) {
            flaws.extend([Op::IsNan, Op::IsInf].map(|op| self.operate(op, &[float(coordinate)], Format::Bool)));
        }
        let is_flawed = self.reduce(Op::LogicalOr, &flaws);
        let problem = "starts a ray that is not finite, or whose distances are negative or in the wrong order";
        self.alarm(&rules::RAY_QUERY, is_flawed, problem.into(), &[t_min, t_max]);
        Ok(query)
    }

    /// Commits the candidate, which must be of this `kind`.
    fn commit(&mut self, query: &mut Query<Value>, kind: HitKind, action: &str) {
        let is_other = self.compare_constant(Op::INotEqual, Number::word(query.candidate.kind), kind as u64);
        self.alarm(&rules::RAY_QUERY, is_other, format!("{action}, but that is not what its candidate is"), &[]);
        query.committed = query.candidate;
        let first_only = RayFlags::TerminateOnFirstHitKHR.0.into();
        let flag = self.apply_constant(Op::BitwiseAnd, Number::word(query.flags), first_only);
        let ends = self.compare_constant(Op::INotEqual, flag, 0);
        let finished = self.code.constant(Query::<u32>::FINISHED);
        query.next_instance = self.select_word(ends, finished, query.next_instance);
    }

    /// The words of the property that `inst` asks for, if it is one that the executor has.
    fn query_property(&mut self, inst: Inst<'m>, query: &Query<Value>) -> Option<Vec<Value>> {
        let is_committed = self.constants.bits(inst.id(word::RayQueryGetIntersectionTKHR::INTERSECTION)) == Some(1);
        let hit = if is_committed { query.committed } else { query.candidate };
        let (any, triangle) = (None, Some(HitKind::Triangle));
        let (words, needed) = match inst.op() {
            Op::RayQueryGetRayTMinKHR => return Some(vec![query.t_min]),
            Op::RayQueryGetRayFlagsKHR => return Some(vec![query.flags]),
            Op::RayQueryGetWorldRayOriginKHR => return Some(query.origin.into()),
            Op::RayQueryGetWorldRayDirectionKHR => return Some(query.direction.into()),
            Op::RayQueryGetIntersectionTypeKHR if is_committed => return Some(vec![hit.kind]),
            Op::RayQueryGetIntersectionTKHR if is_committed => return Some(vec![hit.t]),
            Op::RayQueryGetIntersectionTypeKHR => {
                (vec![self.apply_constant(Op::ISub, Number::word(hit.kind), 1).low()], any)
            }
            Op::RayQueryGetIntersectionTKHR => (vec![hit.t], triangle),
            Op::RayQueryGetIntersectionBarycentricsKHR => (hit.barycentrics.into(), triangle),
            Op::RayQueryGetIntersectionFrontFaceKHR => (vec![hit.is_front], triangle),
            Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => (vec![hit.is_opaque], Some(HitKind::Box)),
            Op::RayQueryGetIntersectionTriangleVertexPositionsKHR => {
                (self.leaf_words(query, hit.primitive, primitive::VERTICES, 9), triangle)
            }
            Op::RayQueryGetIntersectionObjectRayOriginKHR => {
                (self.in_object_space(query, &hit, query.origin, 1.0)?, any)
            }
            Op::RayQueryGetIntersectionObjectRayDirectionKHR => {
                (self.in_object_space(query, &hit, query.direction, 0.0)?, any)
            }
            op => {
                let (leaf, field, count) = match op {
                    Op::RayQueryGetIntersectionInstanceCustomIndexKHR => (hit.instance, instance::CUSTOM_INDEX, 1),
                    Op::RayQueryGetIntersectionInstanceIdKHR => (hit.instance, instance::ID, 1),
                    Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => {
                        (hit.instance, instance::RECORD_OFFSET, 1)
                    }
                    Op::RayQueryGetIntersectionObjectToWorldKHR => (hit.instance, instance::TO_WORLD, 12),
                    Op::RayQueryGetIntersectionWorldToObjectKHR => (hit.instance, instance::TO_OBJECT, 12),
                    Op::RayQueryGetIntersectionGeometryIndexKHR => (hit.primitive, primitive::GEOMETRY, 1),
                    Op::RayQueryGetIntersectionPrimitiveIndexKHR => (hit.primitive, primitive::INDEX, 1),
                    _ => return None,
                };
                (self.leaf_words(query, leaf, field, count), any)
            }
        };
        if !self.options.checked {
            return Some(words);
        }
        let (test, kind) = needed.map_or((Op::IEqual, HitKind::None), |kind| (Op::INotEqual, kind));
        let is_missing = self.compare_constant(test, Number::word(hit.kind), kind as u64);
        let reason = "asks about an intersection that is not there, or is of another type";
        let cause = Cause::Arithmetic(reason, Shown { format: WORD, is_signed: false });
        Some(words.into_iter().map(|word| self.mark(Number::word(word), is_missing, cause, &[]).low()).collect())
    }

    /// Loads `count` words from a field of the leaf that starts at the word `leaf`.
    fn leaf_words(&mut self, query: &Query<Value>, leaf: Value, field: u32, count: u32) -> Vec<Value> {
        let bytes = self.apply_constant(Op::IMul, Number::word(leaf), 4);
        let offset = self.apply(Op::IAdd, &[Number::word(query.structure[0]), bytes]).low();
        let load = |word| {
            let access = Access { displacement: 4 * word, ..Access::scalar(4) };
            self.operation(Load::unwatched(access), Effect::Reads, &[offset, query.structure[1]], 1)[0]
        };
        (field..field + count).map(load).collect()
    }

    /// A point or a direction, whose fourth coordinate is `w`, in the space of the hit's instance.
    fn in_object_space(
        &mut self,
        query: &Query<Value>,
        hit: &Hit<Value>,
        vector: [Value; 3],
        w: f64,
    ) -> Option<Vec<Value>> {
        let matrix: Vec<_> =
            self.leaf_words(query, hit.instance, instance::TO_OBJECT, 12).into_iter().map(float).collect();
        let vector: Vec<_> = vector.into_iter().map(float).chain([self.float(FLOAT, w)]).collect();
        matrix_product(self, &matrix, 3, &vector).map(Number::flatten)
    }
}
