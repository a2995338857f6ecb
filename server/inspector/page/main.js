// Requests fill one store of state, and the whole page is drawn from that.

import { startPolls } from "./state/polls.js";
import { keepDraftInStorage } from "./state/storage.js";
import { subscribe } from "./state/store.js";
import { listenForShortcuts } from "./views/shortcuts.js";
import { showPage } from "./views/page.js";

keepDraftInStorage();
subscribe(showPage);
listenForShortcuts();
startPolls();
