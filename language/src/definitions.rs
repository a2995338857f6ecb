//! Structs, to and from the definitions that the engine knows types by.

use crate::json;
use crate::lists::ListView;
use crate::shown::Shown;
use crate::types::{Enumeration, Field, Home, ROTATION_WORDS, Storage, Structure, Type};
use std::sync::Arc;
use throng_engine::internal::{
    ComponentId, Definition, FieldDefinition, FieldType, Registered, Texts, TypeKind,
};

pub fn home(kind: TypeKind, index: usize) -> Home {
    match kind {
        TypeKind::Component => Home::Component(ComponentId(index as u8)),
        TypeKind::Resource => Home::Resource { index, is_optional: false },
        TypeKind::OptionalResource => Home::Resource { index, is_optional: true },
        TypeKind::Event => Home::Event(index),
    }
}

/// One of the engine's own types.
pub fn structure(registered: &Registered) -> Structure {
    let Registered { kind, index, definition, default, is_bare } = registered;
    let mut structure = nested(&definition.name, &definition.fields);
    structure.default.clone_from(default);
    for at in Type::Struct(nested(&definition.name, &definition.fields).into()).rotations() {
        structure.default[at..at + ROTATION_WORDS].fill(0);
    }
    // A control's action and its target lie side by side, as the words of a function value do.
    if let ("Button" | "Slider", [.., action, target]) =
        (&*definition.name, &mut structure.fields[..])
    {
        action.ty = Type::action((definition.name == "Slider").then_some(Type::Number));
        target.storage = Storage::Shared;
    }
    Structure { home: home(*kind, *index), is_bare: *is_bare, ..structure }
}

fn nested(name: &str, definitions: &[FieldDefinition]) -> Structure {
    let (mut fields, mut default) = (Vec::new(), Vec::new());
    for it in definitions {
        let ty = type_of(&format!("{name}.{}", it.name), &it.field_type);
        let storage = match (&it.field_type, it.range) {
            (FieldType::Rotation, _) => Storage::Rotation,
            (FieldType::U32, _) => Storage::Unsigned,
            (_, Some(range)) => Storage::Ranged(range.map(|end| end as f32)),
            _ => Storage::Plain,
        };
        let offset = default.len();
        default.extend(if storage == Storage::Rotation {
            vec![0; ROTATION_WORDS]
        } else {
            ty.zero()
        });
        fields.push(Field { name: it.name.clone(), ty, offset, is_required: it.required, storage });
    }
    let depth = 1 + fields.iter().map(|it| it.ty.depth()).max().unwrap_or(0);
    Structure { name: name.into(), fields, default, home: Home::Nowhere, depth, is_bare: false }
}

fn type_of(path: &str, field_type: &FieldType) -> Type {
    match field_type {
        FieldType::F32 => Type::Number,
        FieldType::F64 => Type::Double,
        FieldType::I32 | FieldType::U32 => Type::Int,
        FieldType::Bool => Type::Bool,
        FieldType::String => Type::String,
        FieldType::Color => Type::Color,
        FieldType::Entity | FieldType::OptionalEntity => Type::Entity,
        FieldType::Rotation => Type::Vec3,
        FieldType::Array(item, 3) if matches!(**item, FieldType::F32) => Type::Vec3,
        FieldType::Array(item, len) => Type::Array(type_of(path, item).into(), *len),
        FieldType::Enum(variants) => {
            let (name, variants) = (path.into(), variants.clone());
            Type::Enum(Arc::new(Enumeration { name, variants, is_builtin: true }))
        }
        FieldType::Struct(fields) => Type::Struct(nested(path, fields).into()),
    }
}

/// A program's type. `about` has its comment, and then each field's.
pub fn definition(structure: &Structure, about: Vec<String>, texts: &Texts) -> Definition {
    let mut about = about.into_iter();
    let (name, whole_about) = (structure.name.clone(), about.next().unwrap_or_default());
    let fields = structure.fields.iter().zip(about).map(|(field, about)| {
        let words = &structure.default[field.offset..];
        let default = Shown { ty: &field.ty, words, texts, lists: ListView::default() };
        FieldDefinition {
            about,
            default: Some(json::datum(default).to_json()),
            ..field_definition(field)
        }
    });
    Definition { name, about: whole_about, fields: fields.collect(), ..Definition::default() }
}

fn field_definition(field: &Field) -> FieldDefinition {
    let field_type = match field.storage {
        Storage::Rotation => FieldType::Rotation,
        Storage::Unsigned => FieldType::U32,
        _ => field_type(&field.ty),
    };
    FieldDefinition { name: field.name.clone(), field_type, ..FieldDefinition::default() }
}

pub fn field_type(ty: &Type) -> FieldType {
    match ty {
        Type::Bool => FieldType::Bool,
        Type::Int => FieldType::I32,
        Type::Double => FieldType::F64,
        Type::String => FieldType::String,
        Type::Color => FieldType::Color,
        Type::Entity => FieldType::OptionalEntity,
        Type::Vec3 => FieldType::Array(FieldType::F32.into(), 3),
        Type::Enum(enumeration) => FieldType::Enum(enumeration.variants.clone()),
        Type::Array(item, len) => FieldType::Array(field_type(item).into(), *len),
        Type::Struct(structure) if structure.is_bare => field_type(&structure.fields[0].ty),
        Type::Struct(structure) => {
            FieldType::Struct(structure.own_fields().map(field_definition).collect())
        }
        Type::Function(_) => {
            FieldType::Struct(Field::of_function().iter().map(field_definition).collect())
        }
        // The checker lets no field have another type.
        _ => FieldType::F32,
    }
}
