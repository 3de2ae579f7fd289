// Starts `yumina lsp`, and says what to do if it cannot.

const { execFile } = require("node:child_process");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const { t } = vscode.l10n;
const QUESTION = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "shutdown" });
const PATIENCE_MS = 30_000;

let client;
let output;
let restarted = Promise.resolve();

/** VS Code withholds the restricted settings of an untrusted workspace. */
function serverCommand(context) {
  const settings = vscode.workspace.getConfiguration("yumina");
  const language = settings.get("language");
  // A relative path, a Python module, and on Windows any program, is sought in the working folder.
  const folder = vscode.workspace.isTrusted && vscode.workspace.workspaceFolders?.[0];
  return {
    command: settings.get("path") || "yumina",
    args: language ? ["lsp", "--language", language] : ["lsp"],
    options: { cwd: folder ? folder.uri.fsPath : context.extensionPath },
  };
}

/** Why the server does not answer a request, or nothing if it does. */
function faultOf({ command, args, options }) {
  return new Promise((resolve) => {
    const limited = { ...options, timeout: PATIENCE_MS };
    const server = execFile(command, args, limited, (error, out, err) => {
      if (out.includes("Content-Length")) {
        resolve();
      } else if (error?.code === "ENOENT") {
        resolve(
          t(
            'Yumina cannot find the program "{0}". In a clone of yumina, run: pip install ".[lsp]". If it is installed, give its path in the setting yumina.path.',
            command,
          ),
        );
      } else {
        const said = (err || error?.message || out).trim();
        resolve(t('Yumina\'s language server did not start. "{0}" said: {1}', command, said));
      }
    });
    server.stdin.on("error", () => {}); // it has already ended, which the callback reports
    server.stdin.end(`Content-Length: ${QUESTION.length}\r\n\r\n${QUESTION}`);
  });
}

async function explain(fault) {
  const untrusted = t("This workspace is not trusted, so its own settings and programs are not used.");
  const message = vscode.workspace.isTrusted ? fault : `${untrusted} ${fault}`;
  const [settings, again] = [t("Open Settings"), t("Try Again")];
  const choice = await vscode.window.showErrorMessage(message, settings, again);
  if (choice === settings) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "yumina.path");
  } else if (choice === again) {
    await vscode.commands.executeCommand("yumina.restart");
  }
}

async function start(context) {
  await deactivate();
  const server = serverCommand(context);
  const fault = await faultOf(server);
  if (fault) {
    explain(fault); // not awaited: nobody need answer it
    return;
  }
  const world = vscode.workspace.getConfiguration("yumina").get("world") || null;
  client = new LanguageClient("yumina", "Yumina", server, {
    documentSelector: ["json", "ytpl", "yreply"].flatMap((language) =>
      ["file", "untitled"].map((scheme) => ({ language, scheme })),
    ),
    initializationOptions: { world },
    outputChannel: output,
  });
  await client.start();
}

function activate(context) {
  output = vscode.window.createOutputChannel("Yumina");
  const log = (error) => output.appendLine(`${error}`);
  const restart = () => (restarted = restarted.then(() => start(context)).catch(log));
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("yumina.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((e) => e.affectsConfiguration("yumina") && restart()),
  );
  return restart();
}

async function deactivate() {
  const running = client;
  client = undefined;
  if (running?.isRunning()) {
    await running.dispose();
  }
}

module.exports = { activate, deactivate };
