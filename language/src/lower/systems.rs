//! Systems. A parallel one keeps its entity's components in variables from its start to its end.

use super::lowering::{Lowering, Output, OwnComponent, OwnEntity, Place, Root, Term};
use crate::compiled::{self, OwnWord, Parallel, Phase};
use crate::ir::{Action, Instr, Mode, Op, Question, Reg, Site};
use crate::limits::STRIP_REGISTERS_MAX;
use crate::problem::Problem;
use crate::source::Span;
use crate::typed::{Access, Expr, LocalId, Model, System};
use crate::types::{LeafKind, NO_ENTITY, ROTATION_WORDS, Type};
use rustc_hash::FxHashSet;
use std::slice::from_ref;
use throng_engine::DT;
use throng_engine::internal::State;

impl Output {
    pub(super) fn system(
        &mut self,
        model: &Model,
        system: &System,
        rounds: u32,
    ) -> compiled::System {
        let mut phase = |dt: Option<LocalId>, body: &Expr| {
            let run = |it: &mut Lowering| {
                let step = it.builder.constant(DT / rounds as f32);
                dt.into_iter().for_each(|dt| it.bind(dt, &[step]));
                it.outermost(from_ref(body))
            };
            match &system.access {
                None => Phase::Sequential(self.add(model, run)),
                Some(access) => Phase::Parallel(
                    self.parallel(model, (&system.name, system.span), access, run).into(),
                ),
            }
        };
        compiled::System {
            name: system.name.clone(),
            site: Site::at(system.span),
            start: system.start.as_ref().map(|body| phase(None, body)),
            frame: system.frame.as_ref().map(|(dt, body)| phase(Some(*dt), body)),
        }
    }

    /// Its routine gives the words that it has written, and then those that `run` gives.
    pub(super) fn parallel(
        &mut self,
        model: &Model,
        (name, span): (&str, Span),
        access: &Access,
        run: impl FnOnce(&mut Lowering) -> Vec<Reg>,
    ) -> Parallel {
        let mut lowering = Lowering::new(model, self, Mode::Parallel);
        lowering.builder.site = Site::at(span);
        let loaded = lowering.load(name, access);
        let result = run(&mut lowering);
        lowering.lodge_claim();
        lowering.find_sums();
        let (searches, claims) =
            (lowering.searches.clone(), lowering.entity.as_ref().is_some_and(|it| it.claims));
        let own = lowering.entity.iter().flat_map(|it| &it.components).zip(&access.components);
        let moved_at =
            own.filter(|(_, (_, id))| *id == State::TRANSFORM).find_map(|(it, _)| it.first_write);
        let (written, outputs): (Vec<OwnWord>, Vec<Reg>) =
            lowering.store(access, &loaded).into_iter().unzip();
        let mut routine = lowering.builder.finish([outputs, result].concat());
        if routine.registers > STRIP_REGISTERS_MAX {
            let message = format!(
                "a parallel system may hold {STRIP_REGISTERS_MAX} numbers at once, and this one holds {}",
                routine.registers
            );
            self.problems.push(Problem::new(span, message).help("use smaller arrays"));
        }

        let types = access.components.iter().map(|(local, id)| (&model.locals[local.0].ty, *id));
        let words = types.clone().flat_map(|(ty, id)| (0..ty.words()).map(move |word| (id, word)));
        let given = routine.inputs.split_off(2);
        let read =
            words.zip(&given).filter(|(_, reg)| reg.is_some()).map(|(word, _)| word).collect();
        routine.inputs.extend(given.into_iter().filter(Option::is_some));
        let ids = types.flat_map(|(ty, id)| ty.words_of(LeafKind::Entity).map(move |it| (id, it)));
        let questions = routine.body.iter().filter_map(|instr| match instr {
            Instr::Request(request) if let Action::Ask(question) = &request.action => {
                Some(question)
            }
            _ => None,
        });
        let reads_others =
            !searches.is_empty() || questions.clone().any(Question::is_about_entities);
        let casts_rays = questions.clone().any(|it| matches!(it, Question::Raycast));
        Parallel {
            routine,
            with: access.components.iter().map(|(_, id)| *id).collect(),
            without: access.without,
            read,
            written_ids: ids.filter(|it| written.contains(it)).collect(),
            written,
            reads_others,
            searches,
            claims,
            casts_rays,
            moved_at,
        }
    }
}

/// A component's stored words, and the variables that hold its value.
struct Loaded {
    stored: Vec<Reg>,
    variables: Vec<Reg>,
}

impl<'a> Lowering<'a> {
    fn load(&mut self, system: &'a str, access: &Access) -> Vec<Loaded> {
        let id = self.builder.inputs(2);
        access.entities.iter().for_each(|local| self.bind(*local, &id));
        let (zero, mut components) = (self.builder.constant(0u32), Vec::new());
        let loaded = access.components.iter().enumerate().map(|(own, (local, _))| {
            let ty = &self.model.locals[local.0].ty;
            let stored = self.builder.inputs(ty.words());
            let value = self.with_angles(ty, stored.clone());
            let variables = self.builder.declare(&value);
            let root = Root::Variable { regs: variables[..].into(), own: Some(own) };
            self.locals.insert(*local, Place::whole(root, ty));
            let (is_written, is_turned) =
                (vec![false; ty.words()], self.builder.declare(&[zero])[0]);
            let mut is_angle = is_written.clone();
            ty.rotations().into_iter().for_each(|it| is_angle[it..it + ROTATION_WORDS].fill(true));
            components.push(OwnComponent { is_written, is_angle, is_turned, first_write: None });
            Loaded { stored, variables }
        });
        let loaded = loaded.collect();

        let key = self.builder.request(Action::Ask(Question::RandomKey), &[], 2);
        let own_key = id.iter().fold(key[0], |key, half| self.builder.op(Op::Mix, &[key, *half]));
        let [draws, spawns] = [(); 2].map(|()| self.builder.declare(&[zero])[0]);
        let random_key = [own_key, key[1]];
        let transform = access.components.iter().find(|it| it.1 == State::TRANSFORM);
        let position = transform.map(|(local, _)| Self::position_in(&self.locals[local]));
        let nobody = self.builder.constants(&NO_ENTITY);
        let (id, claimed) =
            ([id[0], id[1]], [0, 1].map(|half| self.builder.declare(&nobody[half..=half])[0]));
        let (claims, on_resources) = (false, Vec::new());
        self.entity = Some(OwnEntity {
            system,
            components,
            random_key,
            draws,
            spawns,
            id,
            position,
            claimed,
            claims,
            on_resources,
        });
        loaded
    }

    /// A word of a resource that the system only adds to needs no order among its effects.
    fn find_sums(&mut self) {
        let all = self.entity.iter().flat_map(|it| &it.on_resources);
        let others = FxHashSet::from_iter(
            all.clone().filter(|it| it.2.is_none()).map(|it| (it.0, it.1.clone())),
        );
        for Term { effect, sum } in all.filter_map(|it| it.2) {
            let is_alone = !others
                .iter()
                .any(|(resource, words)| *resource == sum.resource && words.contains(&sum.word));
            self.output.effects[effect].sum = is_alone.then_some(sum);
        }
    }

    /// The words that the system may have changed, with their new values.
    fn store(&mut self, access: &Access, loaded: &[Loaded]) -> Vec<(OwnWord, Reg)> {
        let components = self.entity.take().map(|it| it.components).unwrap_or_default();
        let mut written = Vec::new();
        for ((own, loaded), (local, id)) in components.iter().zip(loaded).zip(&access.components) {
            let (mut words, mut is_written) =
                (self.builder.read(&loaded.variables), own.is_written.clone());
            let ty: &Type = &self.model.locals[local.0].ty;
            for rotation in ty.rotations().into_iter().map(|it| it..it + ROTATION_WORDS) {
                if is_written[rotation.clone()].contains(&true) {
                    let (angles, old) =
                        (&words[rotation.clone()], &loaded.stored[rotation.clone()]);
                    let is_turned = self.builder.read(&[own.is_turned])[0];
                    let quaternion = self.turned(is_turned, &angles[..3], old);
                    words[rotation.clone()].copy_from_slice(&quaternion);
                    is_written[rotation].fill(true);
                }
            }
            let changed = words.into_iter().enumerate().filter(|(word, _)| is_written[*word]);
            written.extend(changed.map(|(word, reg)| ((*id, word), reg)));
        }
        written
    }
}
