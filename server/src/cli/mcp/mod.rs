//! `throng mcp`: the methods as tools of the Model Context Protocol, on standard input and output.

mod schema;
mod tools;

use std::process::ExitCode;

use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use super::client::InstanceChoice;
use super::relay::{self, Relay, Relayed};
use crate::methods::{self, Method};
use crate::refusal::{Code, Refusal, unknown};
use crate::registry;

const RESULT_BYTES_MAX: usize = 64 << 10;
/// What a reply's line holds besides its result.
const ENVELOPE: &str = "{\"id\":1,\"result\":}\n";

const INSTRUCTIONS: &str = "Throng simulates up to millions of entities. These tools reach the \
    instances that run on this machine; `throng serve` starts one. Begin with `info` and \
    `world_summary`. `schema` with a `name` gives a component's fields. For a large world, prefer \
    `entities_stats` to listing entities. To write a model, read `program_language` and then use \
    `program_load`. A tick is 1/60 s, +Y is up, and units are metres.";

const EXAMPLES: &str = r#"Examples:
  throng mcp --read-only
  {"mcpServers": {"throng": {"command": "throng", "args": ["mcp"]}}}"#;

#[derive(clap::Args, Clone)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Offer only the tools that change nothing, and use the instance's read token
    #[arg(long)]
    read_only: bool,
    #[command(flatten)]
    instance: InstanceChoice,
}

struct Server(Args);

pub fn main(args: &Args) -> Result<ExitCode> {
    relay::run(async {
        let session = Server(args.clone()).serve(rmcp::transport::stdio()).await;
        session.context("no MCP client on standard input")?.waiting().await?;
        Ok(ExitCode::SUCCESS)
    })
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("throng", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let offered = tools::by_usefulness().into_iter().filter(|method| self.admits(method));
        let tools = std::iter::once(tools::instances()).chain(offered.map(tools::of));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let outcome = if request.name == tools::INSTANCES {
            list_instances(&arguments)
        } else {
            let call = self.call(find_method(&request.name)?, arguments);
            let called_off = || ErrorData::internal_error("the call was cancelled", None);
            context.ct.run_until_cancelled(call).await.ok_or_else(called_off)?
        };
        Ok(match outcome {
            Ok(content) => CallToolResult::success(content).into(),
            Err(refusal) => CallToolResult::error(vec![ContentBlock::json(refusal)?]).into(),
        })
    }
}

type Outcome = Result<Vec<ContentBlock>, Refusal>;

impl Server {
    fn admits(&self, method: &Method) -> bool {
        method.read_only || !self.0.read_only
    }

    async fn call(&self, method: &Method, mut arguments: JsonObject) -> Outcome {
        if !self.admits(method) {
            let cause = format!("{} is not read-only, and this server is", method.name);
            return Err(Refusal::new(Code::Forbidden, cause));
        }
        let relay = self.relay(arguments.shift_remove(tools::INSTANCE))?;
        tools::prepare(method, &mut arguments)?;
        let reply_bytes_max = match method.name {
            // Events that were taken are gone, so they are passed on however long they are.
            "events.take" => usize::MAX,
            // Its picture is no part of the text.
            "screenshot" => usize::MAX,
            _ => RESULT_BYTES_MAX + ENVELOPE.len(),
        };
        let asked = relay.ask(None, method.name, &arguments, reply_bytes_max).await;
        let result = match asked.map_err(refusal(Code::Io))? {
            Relayed::Result(result) => result,
            Relayed::Refused(refusal) => return Err(refusal),
            Relayed::TooLong => return Err(too_long(method)),
        };
        match method.name {
            "screenshot" => image_and_text(&result).map_err(refusal(Code::Io)),
            _ => Ok(vec![ContentBlock::text(result)]),
        }
    }

    fn relay(&self, wanted: Option<Value>) -> Result<Relay, Refusal> {
        let found = match wanted {
            None | Some(Value::Null) => self.0.instance.find(),
            Some(Value::String(name)) => registry::find(Some(&name)),
            Some(Value::Number(number)) => registry::find(Some(&number.to_string())),
            Some(_) => return Err(Refusal::invalid("instance: expected a name, a pid or a port")),
        };
        let entry = found.map_err(|error| {
            Refusal::new(Code::NotFound, format!("{error:#}").replace("--instance", "`instance`"))
        })?;
        let address = entry.address();
        let token = if self.0.read_only { entry.tokens.read_token } else { entry.tokens.token };
        Ok(Relay { address, token })
    }
}

fn find_method(tool: &str) -> Result<&'static Method, ErrorData> {
    methods::table().iter().find(|method| tools::name_of(method) == tool).ok_or_else(|| {
        let names: Vec<String> = methods::table().iter().map(tools::name_of).collect();
        let known = names.iter().map(String::as_str).chain([tools::INSTANCES]);
        ErrorData::invalid_params(Refusal::invalid(unknown("tool", tool, known)).message, None)
    })
}

fn list_instances(arguments: &JsonObject) -> Outcome {
    if let Some(name) = arguments.keys().next() {
        return Err(Refusal::invalid(unknown("param", name, [])));
    }
    let entries = registry::live().map_err(refusal(Code::Io))?;
    let listings: Vec<_> = entries.into_iter().map(|entry| entry.listing).collect();
    Ok(vec![ContentBlock::text(serde_json::json!(listings).to_string())])
}

fn image_and_text(screenshot: &str) -> Result<Vec<ContentBlock>> {
    let mut taken: JsonObject = serde_json::from_str(screenshot)?;
    let png = taken.shift_remove("png").context("the instance gave no picture")?;
    let image = ContentBlock::image(serde_json::from_value::<String>(png)?, "image/png");
    Ok(vec![image, ContentBlock::text(Value::Object(taken).to_string())])
}

fn too_long(method: &Method) -> Refusal {
    let effect = if method.read_only { "" } else { "the request took effect, but " };
    let (kibibytes, advice) = (RESULT_BYTES_MAX >> 10, tools::narrowing(method));
    Refusal::limit(format!("{effect}the result is over {kibibytes} KiB; {advice}"))
}

fn refusal(code: Code) -> impl Fn(anyhow::Error) -> Refusal {
    move |error| Refusal::new(code, format!("{error:#}"))
}
