from server.community.models.directory import Entry as Entry
from server.community.models.directory import Holding as Holding
from server.community.models.directory import Notice as Notice
from server.community.models.peers import Identity as Identity
from server.community.models.peers import Peer as Peer
from server.community.models.peers import Tally as Tally
