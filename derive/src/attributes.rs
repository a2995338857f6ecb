//! Doc comments and `#[throng(…)]` options.

use syn::ext::IdentExt;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, LitStr, Meta, Path, Result};

#[derive(Default)]
pub struct Attributes {
    /// The first paragraph of the doc comment.
    pub about: String,
    pub name: Option<LitStr>,
    pub check: Option<Path>,
    pub range: Option<Expr>,
    pub quaternion: Option<LitStr>,
    pub required: bool,
    pub new_column: bool,
    pub unreflected: bool,
}

impl Attributes {
    pub fn parse(attributes: &[Attribute], allowed: &[&str]) -> Result<Self> {
        let mut parsed = Self { about: first_paragraph(attributes), ..Self::default() };
        for attribute in attributes.iter().filter(|it| it.path().is_ident("throng")) {
            attribute.parse_nested_meta(|option| {
                match allowed.iter().copied().find(|key| option.path.is_ident(key)) {
                    Some("name") => parsed.name = Some(option.value()?.parse()?),
                    Some("check") => parsed.check = Some(option.value()?.parse()?),
                    Some("range") => parsed.range = Some(option.value()?.parse()?),
                    Some("quaternion") => parsed.quaternion = Some(option.value()?.parse()?),
                    Some("required") => parsed.required = true,
                    Some("new_column") => parsed.new_column = true,
                    Some("unreflected") => parsed.unreflected = true,
                    _ => return Err(option.error(format!("expected one of {allowed:?}"))),
                }
                Ok(())
            })?;
        }
        Ok(parsed)
    }

    pub fn name_or(&self, ident: &Ident) -> String {
        self.name.as_ref().map_or_else(|| ident.unraw().to_string(), LitStr::value)
    }
}

fn first_paragraph(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => match &doc.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    });
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}
